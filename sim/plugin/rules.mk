# The Verilated core, as the plug-in behind `--device sim`. Each is named for its PEKS set.

# An older libstdc++ in the host process must not meet the model's.
PLUGIN_LINK := -shared -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL
PLUGIN_COMPILE := -fPIC -fvisibility=hidden -fno-stack-protector \
  -I$(CURDIR) -I$(CURDIR)/host-lib/include -I$(BUILD)/gen/include
# The generator's parameters: none for the default core. A paper set has no sieve to feed.
PLUGIN_PARAMETERS = $(if $(filter-out default,$*),SET=$* $(if $(filter paper-%,$*),TRAPDOORS=4))

$(BUILD)/plugin/%/files.f: $(GENERATOR)
	@$(GENERATE) core $(@D) $(PLUGIN_PARAMETERS) > /dev/null

$(BUILD)/sim/%.so: $(BUILD)/plugin/%/files.f sim/plugin/plugin.cpp driver/sim_plugin.h
	@echo "Building the simulated core: $*" >&2
	@mkdir -p $(@D)
	@MAKEFLAGS= verilator --cc --exe --build -j $(JOBS) -O3 --public-ignore --x-initial unique -Wno-fatal -Wno-lint \
	  --output-groups 4 --top-module Core -Mdir $(<D)/model -o core.so -f $< $(abspath sim/plugin/plugin.cpp) \
	  -CFLAGS "$(PLUGIN_COMPILE)" -LDFLAGS "$(PLUGIN_LINK)" \
	  -MAKEFLAGS "OBJCACHE=ccache OPT_FAST=-O2 OPT_GLOBAL=-O1 CXX=g++ LINK=g++ AR=ar" \
	  > $(<D)/build.log 2>&1 || { cat $(<D)/build.log >&2; exit 1; }
	@cp $(<D)/model/core.so $@.new && mv $@.new $@

.PRECIOUS: $(BUILD)/plugin/%/files.f
.PHONY: sim-device
sim-device: $(BUILD)/sim/$(or $(filter-out peks-1024 peks-2048,$(SET)),default).so ## Build the core behind --device sim [SET=paper-512]

DEFAULT_TARGETS += $(BUILD)/sim/default.so
