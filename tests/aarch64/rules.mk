# The portable library and its tests on AArch64, under qemu-user.
# Debian: apt-get install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross

AARCH64 := $(BUILD)/aarch64
AARCH64_SYSROOT := $(AARCH64)/sysroot
# The quick form: the sampler's bits from both compilers, and each scheme's stored answers.
AARCH64_TESTS := tests/ntru/test_bit_exact.py \
  $(foreach scheme,ibe ese ggh,tests/$(scheme)/test_$(scheme).py::test_stored_files_keep_their_meaning)

$(AARCH64)/bin/python: tests/aarch64/sysroot.sh | $(TOOLCHAIN)
	@tests/aarch64/sysroot.sh $(AARCH64_SYSROOT)
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nPYTHONEXECUTABLE="$$0" exec qemu-aarch64 -cpu neoverse-n1 -L "%s" "%s" "$$@"\n' \
	  $(AARCH64_SYSROOT) $(AARCH64_SYSROOT)/usr/bin/python3 > $@ && chmod +x $@

$(AARCH64)/bin/keysieve: host-lib/python/launcher.in | $(AARCH64)/bin/python
	@sed -e 's|@PYTHON@|$(@D)/python|' -e 's|@ROOT@/build|$(AARCH64)|g' -e 's|@ROOT@|$(CURDIR)|g' \
	  $< > $@ && chmod +x $@

$(AARCH64)/host/build.ninja: | $(AARCH64)/bin/python
	@$(TOOLS)/bin/cmake -S . -B $(@D) -G Ninja --log-level=WARNING -DKEYSIEVE_STAGE=$(AARCH64) \
	  -DKEYSIEVE_DEVELOPER=ON -DKEYSIEVE_PYTHON=ON -DPython_EXECUTABLE=$(PY) \
	  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT=$(AARCH64_SYSROOT) \
	  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_C_COMPILER_LAUNCHER=ccache \
	  -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY

.PHONY: test-aarch64
test-aarch64: $(AARCH64)/host/build.ninja $(AARCH64)/bin/keysieve ## Test on AArch64 under qemu-user [ARGS=tests/peks]
	@$(TOOLS)/bin/ninja -C $(AARCH64)/host -j $(JOBS) --quiet
	@KEYSIEVE_BUILD=$(AARCH64) KEYSIEVE_AARCH64_SYSROOT=$(AARCH64_SYSROOT) \
	  PYTHONPATH=$(subst $(BUILD)/,$(AARCH64)/,$(PYTHONPATH)) \
	  $(AARCH64)/bin/python -m pytest -o pythonpath= -o cache_dir=$(AARCH64)/pytest-cache \
	  $(or $(ARGS),$(AARCH64_TESTS))
