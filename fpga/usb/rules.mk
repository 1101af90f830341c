# LUNA's device core as Verilog, and the tests of the whole USB path.

SERIAL ?= keysieve
USB_DEVICE := $(FPGA_BUILD)/usb/UsbDevice.v

$(USB_DEVICE): export SERIAL := $(SERIAL)
$(USB_DEVICE): always | spec
	@mkdir -p $(@D)
	@$(PY) fpga/usb/usb_device.py $@.new "$$SERIAL"
	@$(KEEP_IF_UNCHANGED)
