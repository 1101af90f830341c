# The PCIe card's benches and its test under QEMU. See docs/pcie.md.

GUEST_FILES := $(BUILD)/pcie/debian

# The guest's kernel and shell are unpacked, not installed, which needs no root.
$(GUEST_FILES):
	@rm -rf $@.new && mkdir -p $@.new
	@cd $@.new && apt-get -qq -o APT::Sandbox::User=root download busybox-static \
	  $$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $$2 }')
	@cd $@.new && dpkg-deb --extract busybox-static*.deb . && dpkg-deb --fsys-tarfile linux-*.deb | \
	  tar -x --wildcards '*/vmlinuz-*' '*/vfio/*' '*/virtio/*' '*/9p/*' '*/netfs/*' '*/fscache/*' \
	  '*/virt/lib/*' && rm *.deb
	@mv $@.new $@

.PHONY: test-pcie soak-pcie
test-pcie: host $(GENERATOR) $(GUEST_FILES) ## Test the PCIe card, and its driver under QEMU (Debian)
	@$(PY) -m pytest -n $(JOBS) --dist worksteal sim/pcie $(ARGS)

soak-pcie: host $(GENERATOR) ## Run the long forms of the PCIe tests
	@$(SOAK) --capture=no sim/pcie

soak: $(if $(ARGS),,soak-pcie)

.PHONY: lint-pcie
lint-pcie: $(GENERATOR)
	@for width in 256 512; do \
	  $(GENERATE) dma $(BUILD)/lint-dma WIDTH=$$width > /dev/null && verilator --lint-only -Wall \
	    --quiet --top-module Dma rtl/waivers.vlt -f $(BUILD)/lint-dma/files.f || exit 1; \
	done

LINT_TARGETS += lint-pcie
