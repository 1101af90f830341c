# The one entry point: `make help`. Every tool is fetched into $(TOOLS) on first use.

PYTHON ?= python3
BUILD := $(CURDIR)/build
TOOLS ?= $(BUILD)/tools
JOBS ?= $(shell nproc)
PY := $(TOOLS)/bin/python
TOOLCHAIN := $(BUILD)/toolchain.stamp

export TOOLS
export PATH := $(TOOLS)/bin:$(PATH)
export JAVA_HOME := $(TOOLS)/lib/jvm
export PYTHONPATH := $(subst $() ,:,$(abspath host-lib/python host-lib/spec build/python tests sim))
export PYTHONNOUSERSITE := 1
export CCACHE_DIR ?= $(BUILD)/ccache
export KEYSIEVE_SIM_DIR ?= $(BUILD)/sim
unexport PYTHONHOME VERILATOR_ROOT

SPECGEN := $(PY) -m specgen
DEFAULT_TARGETS := host
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory

$(TOOLCHAIN): toolchain.toml bootstrap.py
	@$(PYTHON) bootstrap.py $(TOOLS)
	@mkdir -p $(@D) && touch $@

.PHONY: all tools spec host demo test pytest soak install help clean
tools: $(TOOLCHAIN) ## Fetch the toolchain

spec: $(TOOLCHAIN)
	@$(SPECGEN) --build $(BUILD)

$(BUILD)/host/build.ninja: | $(TOOLCHAIN)
	@echo "Building the C library and the keysieve command" >&2
	@$(TOOLS)/bin/cmake -S . -B $(@D) -G Ninja --log-level=WARNING -DKEYSIEVE_STAGE=$(BUILD) \
	  -DKEYSIEVE_DEVELOPER=ON -DKEYSIEVE_PYTHON=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
	  -DCMAKE_C_COMPILER=$(TOOLS)/bin/gcc -DCMAKE_C_COMPILER_LAUNCHER=ccache \
	  -DCMAKE_PREFIX_PATH=$(TOOLS) -DPython_EXECUTABLE=$(PY) > /dev/null

$(BUILD)/bin/keysieve: host-lib/python/launcher.in
	@mkdir -p $(@D)
	@sed -e 's|@PYTHON@|$(PY)|' -e 's|@ROOT@|$(CURDIR)|g' $< > $@ && chmod +x $@

host: spec $(BUILD)/host/build.ninja $(BUILD)/bin/keysieve ## Build only the library and the command
	@$(TOOLS)/bin/ninja -C $(BUILD)/host -j $(JOBS) --quiet
	@$(PY) -m compileall -q host-lib/python $(BUILD)/python

-include rtl/rules.mk firmware/rules.mk sim/rules.mk sim/plugin/rules.mk sim/pcie/rules.mk fpga/rules.mk
-include host-lib/cmake/rules.mk tests/rules.mk tests/aarch64/rules.mk
include .ci/lint.mk

all: $(DEFAULT_TARGETS) ## Build the library, build/bin/keysieve and the simulated core

export INPUT WORD
demo: all ## Index a log and search it on the CPU and on the RTL [INPUT=FILE WORD=root]
	@$(PY) host-lib/examples/demo.py $(BUILD)/bin/keysieve "$$INPUT" "$$WORD"

test: all ## Run the quick tests of the library, the RTL and the manual
	@$(PY) -m pytest -n $(JOBS) --dist worksteal $(ARGS)

pytest: host ## Run some tests [ARGS="tests/peks -k vectors"]
	@$(PY) -m pytest $(ARGS)

SOAK = $(PY) -m pytest -m soak --timeout 0
soak: all ## Run the long forms of the tests
	@$(SOAK) $(ARGS)

clean: ## Remove everything built, but keep the toolchain
	@rm -rf $(filter-out $(TOOLS),$(wildcard $(BUILD)/*))

help: ## List these targets
	@sed -n 's/^\([a-z][a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | \
	  awk -F '\t' '{ printf "  %-12s %s\n", $$1, $$2 }'
