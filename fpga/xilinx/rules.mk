# The PCIe boards. See docs/pcie.md.

XILINX_BOARDS := $(patsubst fpga/%/pins.xdc,%,$(wildcard fpga/*/pins.xdc))
BOARDS += $(XILINX_BOARDS)

VIVADO ?= vivado
XILINX_FLOW = $(PY) -m xilinx $* $(FPGA_BUILD)/$*
# Vivado brings a Java and a Python of its own.
RUN_VIVADO = cd $(FPGA_BUILD)/$* && env -u JAVA_HOME -u PYTHONPATH $(VIVADO) -mode batch -nojournal \
  -source $(CURDIR)/fpga/xilinx

each_xilinx = $(patsubst %,$(1),$(XILINX_BOARDS))
.PHONY: need-vivado $(foreach step,synth bitstream program,$(call each_xilinx,$(step)-%))

# Yosys gets everything but AMD's PCIe IP. The netlist is remade only when the Verilog's text changes.
$(call each_xilinx,$(FPGA_BUILD)/%/endpoint.v): $(FPGA_BUILD)/%/endpoint.v: $(GENERATOR)
	@$(GENERATE) endpoint $(@D)/endpoint BOARD=$* TARGET=ultrascale > /dev/null
	@cat $$(cat $(@D)/endpoint/files.f) > $@.new
	@$(KEEP_IF_UNCHANGED)

$(call each_xilinx,$(FPGA_BUILD)/%/netlist.json): $(FPGA_BUILD)/%/netlist.json: $(FPGA_BUILD)/%/endpoint.v
	@echo "Synthesising; the log is $(@D)/yosys.log" >&2
	@$(XILINX_FLOW) synthesise

$(call each_xilinx,synth-%): synth-%: $(FPGA_BUILD)/%/netlist.json
	@$(XILINX_FLOW) resources

need-vivado:
	@command -v $(VIVADO) > /dev/null || { echo "make: this board needs Vivado 2025.2:" \
	  "source its settings64.sh, or give VIVADO=/path/to/vivado" >&2; exit 2; }

$(call each_xilinx,bitstream-%): bitstream-%: need-vivado $(GENERATOR)
	@$(GENERATE) card $(FPGA_BUILD)/$*/card BOARD=$* > /dev/null
	@$(XILINX_FLOW) settings
	$(RUN_VIVADO)/build.tcl

$(call each_xilinx,program-%): program-%: need-vivado
	@test -f $(FPGA_BUILD)/$*/keysieve.bit || \
	  { echo "program: no bitstream yet; run 'make bitstream BOARD=$*'" >&2; exit 2; }
	$(RUN_VIVADO)/program.tcl
