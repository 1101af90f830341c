# The control CPU's firmware, and the processor itself. The generator puts both into the core.

FIRMWARE := $(BUILD)/firmware
FIRMWARE_FLAGS := --target=riscv32-unknown-elf -march=rv32i -std=c11 -ffreestanding \
  -Wall -Wextra -Werror -I$(FIRMWARE) -I$(BUILD)/gen/include -Ihost-lib/include -Ihost-lib/src
FIRMWARE_C := $(wildcard firmware/*.c)
SPECS := $(wildcard host-lib/spec/*.toml)

$(FIRMWARE)/known_answers.h: firmware/known_answers.py $(SPECS) | host
	@mkdir -p $(@D) && KEYSIEVE_CPU=portable $(PY) $< > $@

$(FIRMWARE)/firmware.bin: $(wildcard firmware/*.[chS] firmware/*.ld) $(FIRMWARE)/known_answers.h
	@$(TOOLS)/bin/clang $(FIRMWARE_FLAGS) -E -P -x c firmware/link.ld -o $(@D)/link.ld
	@$(TOOLS)/bin/clang $(FIRMWARE_FLAGS) -Oz -flto -nostdlib -fuse-ld=lld -T $(@D)/link.ld \
	  firmware/start.S $(FIRMWARE_C) -o $(@D)/firmware.elf
	@$(TOOLS)/bin/llvm-objcopy -O binary $(@D)/firmware.elf $@

$(FIRMWARE)/VexRiscv.v: $(TOOLCHAIN)
	@mkdir -p $(@D)
	@cp "$$($(PY) -c 'from pythondata_cpu_vexriscv import *; print(data_location)')/VexRiscv_Min.v" $@

$(FIRMWARE)/VexRiscv_lut_ram.v: $(FIRMWARE)/VexRiscv.v
	@sed 's/ram_style = "block"/ram_style = "distributed"/' $< > $@

$(GENERATOR): $(addprefix $(FIRMWARE)/,firmware.bin VexRiscv.v VexRiscv_lut_ram.v)

.PHONY: firmware lint-firmware
firmware: $(FIRMWARE)/firmware.bin ## Build the control CPU's firmware

lint-firmware: $(FIRMWARE)/known_answers.h
	@clang-tidy --quiet $(FIRMWARE_C) -- $(FIRMWARE_FLAGS)

LINT_TARGETS += lint-firmware
