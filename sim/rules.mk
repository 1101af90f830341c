# The cocotb benches. BLOCK=name means sim/test_name.py, or every bench in sim/name.

BENCHES = $(filter-out harness plugin __pycache__,$(notdir $(patsubst %/,%,$(wildcard sim/*/))) \
  $(patsubst sim/test_%.py,%,$(wildcard sim/test_*.py)))
BENCH = $(if $(filter $(BLOCK),$(BENCHES)),$(wildcard sim/test_$(BLOCK).py sim/$(BLOCK)))

.PHONY: sim
export WAVES SEED
sim: host $(GENERATOR) ## Run one block's cocotb bench [BLOCK=ntt WAVES=1 SEED=7 ARGS="-k stalls"]
	@$(if $(BENCH),,echo "sim: BLOCK must be one of $(sort $(BENCHES))" >&2; exit 2)
	@$(PY) -m pytest $(BENCH) $(if $(WAVES),--capture=no) $(ARGS)

DEFAULT_TARGETS += generator
