.PHONY: test-netlist
test-netlist: host $(GENERATOR) ## Run the benches of the sieve and the NTT on their ECP5 netlists
	@$(PY) -m pytest -n $(JOBS) --dist worksteal sim/netlist $(ARGS)
