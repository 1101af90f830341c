PREFIX ?= /usr/local

.PHONY: install wheel
install: host ## Install the C library, headers, pkg-config and CMake files [PREFIX=/usr/local]
	@$(TOOLS)/bin/cmake --install $(BUILD)/host --prefix "$(PREFIX)"

wheel: $(TOOLCHAIN) ## Build the Python package's wheel, in build/dist
	@$(PY) -m build --wheel --no-isolation --outdir $(BUILD)/dist
