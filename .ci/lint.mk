# Linters and formatters. FILES="a.c b.py" narrows them to those C and Python files.

SOURCE_FOLDERS := $(wildcard driver firmware fpga host-lib rtl sim tests)
CHECKED := $(or $(FILES),bootstrap.py $(shell find $(SOURCE_FOLDERS) -type f))
C_FILES := $(filter %.c %.h %.cpp,$(CHECKED))
TIDY_FILES := $(filter host-lib/src/%.c driver/%.c,$(CHECKED))
TIDY_PROGRAMS := $(filter-out firmware/% $(TIDY_FILES),$(filter %.c,$(CHECKED)))
PYTHON_FILES := $(filter %.py,$(CHECKED))
TYPED_FILES := $(filter-out tests/% sim/%,$(PYTHON_FILES))

.PHONY: lint format lint-c lint-python lint-docs
lint: lint-c lint-python $(if $(FILES),,lint-docs $(LINT_TARGETS)) ## Run the linters and mypy

C_ROOT ?= .
.PHONY: lint-c-layers
lint-c-layers: $(TOOLCHAIN)
	@$(PY) host-lib/tools/c_layers.py $(C_ROOT)

lint-c: host lint-c-layers
	@$(if $(C_FILES),$(TOOLS)/bin/clang-format --dry-run --Werror $(C_FILES))
	@echo $(TIDY_FILES) | xargs -r -n 4 -P $(JOBS) clang-tidy --quiet -p $(BUILD)/host
	@printf '%s\n' $(TIDY_PROGRAMS) | xargs -r -I {} -P $(JOBS) clang-tidy --quiet {} -- \
	  -std=c11 -D_GNU_SOURCE -Ihost-lib/include -Ihost-lib/src -I. -I$(BUILD)/gen/include \
	  -isystem $(TOOLS)/include

lint-python: host
	@$(if $(PYTHON_FILES),$(PY) -m ruff check --quiet $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(PY) -m ruff format --quiet --diff $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(PY) -m mypy $(TYPED_FILES))
	@$(if $(filter host-lib/python/%,$(PYTHON_FILES)),lint-imports --no-cache > $(BUILD)/imports.log \
	  || { cat $(BUILD)/imports.log; false; })

lint-docs: $(TOOLCHAIN)
	@$(SPECGEN) --docs docs --check

format: $(TOOLCHAIN) $(if $(FILES),,$(FORMAT_TARGETS)) ## Format the code and refresh generated tables
	@$(if $(C_FILES),$(TOOLS)/bin/clang-format -i $(C_FILES))
	@$(if $(PYTHON_FILES),$(PY) -m ruff check --quiet --select I --select F401 --fix $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(PY) -m ruff format --quiet $(PYTHON_FILES))
	@$(SPECGEN) --docs docs
