# LUNA's device core as Verilog, and the tests of the whole USB path.

SERIAL ?= keysieve
USB_DEVICE := $(FPGA_BUILD)/usb/UsbDevice.v

$(USB_DEVICE): export SERIAL := $(SERIAL)
$(USB_DEVICE): always | spec
	@mkdir -p $(@D)
	@$(PY) fpga/usb/usb_device.py $@.new "$$SERIAL"
	@$(KEEP_IF_UNCHANGED)

.PHONY: test-usb soak-usb
test-usb: all ## Test the ECPIX-5's top level at its pins, and the USB driver (needs umockdev)
	@$(PY) -m pytest -n $(JOBS) --dist worksteal sim/ecpix5 tests/usb $(ARGS)

soak-usb: all
	@$(SOAK) sim/ecpix5 tests/usb
soak: $(if $(ARGS),,soak-usb)
