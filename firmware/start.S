/* The reset vector, and the one routine that the compiler expects of a library. */

    .section .text.start
    .globl _start
_start:
    la sp, stack_top
    j firmware_main

/* RV32I has no multiplier. Only sizes come here, never secrets. */
    .text
    .globl __mulsi3
__mulsi3:
    mv a2, a0
    li a0, 0
1:  andi a3, a1, 1
    beqz a3, 2f
    add a0, a0, a2
2:  add a2, a2, a2
    srli a1, a1, 1
    bnez a1, 1b
    ret
