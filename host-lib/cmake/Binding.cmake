# The generated package _keysieve: the definitions, the cffi module and a copy of the library.

set(KEYSIEVE_PACKAGE ${KEYSIEVE_STAGE}/python/_keysieve)
file(GLOB_RECURSE bound_headers CONFIGURE_DEPENDS host-lib/include/*.h host-lib/src/*_bench.h)
add_custom_command(
  OUTPUT ${KEYSIEVE_PACKAGE}/binding.py
  COMMAND ${KEYSIEVE_SPECGEN} specgen.binding ${KEYSIEVE_PACKAGE}/binding.py
          ${KEYSIEVE_STAGE}/gen/include
  DEPENDS ${bound_headers} ${KEYSIEVE_SPECS})
add_custom_command(
  OUTPUT ${KEYSIEVE_PACKAGE}/libkeysieve.so
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:keysieve> ${KEYSIEVE_PACKAGE}/libkeysieve.so
  DEPENDS keysieve)
add_custom_target(keysieve_python ALL
  DEPENDS ${KEYSIEVE_PACKAGE}/binding.py ${KEYSIEVE_PACKAGE}/libkeysieve.so)
