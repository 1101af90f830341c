# Libraries that only tests load. Both export the ksi_ functions too.

keysieve_shared_library(internals test ${KEYSIEVE_OBJECTS})
target_link_options(internals PRIVATE LINKER:-Bsymbolic)

# The AVX-512 kernels over SIMDe, so that their logic is tested on any AVX2 processor.
if(KEYSIEVE_AVX512_SOURCES)
  keysieve_shared_library(emulated test
    $<TARGET_OBJECTS:keysieve_objects> ${KEYSIEVE_AVX512_SOURCES} tests/support/emulated_cpu.c)
  target_compile_definitions(emulated PRIVATE KSI_EMULATE_AVX512)
  target_compile_options(emulated PRIVATE ${KEYSIEVE_FLAGS_avx2} -O1 -Wno-psabi)
  target_link_options(emulated PRIVATE LINKER:-Bsymbolic)
  set_target_properties(emulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
