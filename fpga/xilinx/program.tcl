# Loads keysieve.bit over JTAG, until the next power cycle. Run it in the folder that has it.

source settings.tcl

open_hw_manager
connect_hw_server
open_hw_target

set device [get_hw_devices -quiet [lindex [split $part -] 0]*]
if {[llength $device] != 1} {
    error "the JTAG cable sees [llength $device] devices like $part, and not one"
}
set_property PROGRAM.FILE keysieve.bit $device
program_hw_devices $device
