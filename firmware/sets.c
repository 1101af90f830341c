#include "sets.h"

#include "hardware.h"

/* Each table is in the order of its ids, from 1. The PEKS sets of one core go down in size. */
static const ksi_peks_params PEKS_SETS[] = {KSI_PEKS_SETS_ROWS};
static const ksi_rlizard_set RLIZARD_SETS[] = {KSI_RLIZARD_SETS_ROWS};

const ksi_peks_params *ring_of(uint32_t id) {
    return id - 1 < KSI_PEKS_SETS_COUNT && REGISTER(RINGS) >> id & 1 ? &PEKS_SETS[id - 1] : NULL;
}

const ksi_peks_params *largest_ring(void) {
    const ksi_peks_params *set = PEKS_SETS;
    while (!ring_of(set->id)) {
        set++;
    }
    return set;
}

const ksi_rlizard_set *rlizard_set_of(uint32_t id) {
    return id - 1 < KSI_RLIZARD_SETS_COUNT ? &RLIZARD_SETS[id - 1] : NULL;
}

uint32_t log2_of(uint32_t n) {
    uint32_t bits = 0;
    while (1U << bits < n) {
        bits++;
    }
    return bits;
}
