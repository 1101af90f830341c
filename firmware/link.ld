/* Run through the C preprocessor. The firmware's only variables are on its stack. */
#include "spec/control.h"

MEMORY { rom : ORIGIN = KSI_CONTROL_ROM_BASE, LENGTH = KSI_CONTROL_ROM_BYTES }

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text*) *(.rodata* .srodata*) } > rom
    .variables : { *(.data* .sdata* .bss* .sbss*) } > rom
    /DISCARD/ : { *(.eh_frame) }
}

ASSERT(SIZEOF(.variables) == 0, "nothing initialises static variables")
stack_top = KSI_CONTROL_RAM_BASE + KSI_CONTROL_RAM_BYTES;
registers = KSI_CONTROL_REGISTERS_BASE;
