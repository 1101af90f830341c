.PHONY: test-netlist soak-netlist
test-netlist: host $(GENERATOR) ## Run benches on ECP5 netlists [ARGS="-m soak" for the search engines']
	@$(PY) -m pytest -n $(JOBS) --dist worksteal sim/netlist $(ARGS)

soak-netlist: host $(GENERATOR)
	@$(SOAK) sim/netlist
soak: $(if $(ARGS),,soak-netlist)
