#include "core/memory.h"
#include "rlizard/rlizard.h"

_Static_assert(KSI_RLIZARD_SETS_MAX_N <= KSI_RLIZARD_MAX_N &&
                   KSI_RLIZARD_SETS_MAX_S_WEIGHT <= KSI_RLIZARD_MAX_WEIGHT &&
                   KSI_RLIZARD_SETS_MAX_R_WEIGHT <= KSI_RLIZARD_MAX_WEIGHT,
               "a set has outgrown the arrays");

const ksi_rlizard_set *ksi_rlizard_set_of(ks_rlizard_set id) {
    static const ksi_rlizard_set sets[] = {KSI_RLIZARD_SETS_ROWS};
    return id >= 1 && id <= KSI_RLIZARD_SETS_COUNT ? &sets[id - 1] : NULL;
}

ks_rlizard_info ksi_rlizard_info(const ksi_rlizard_set *set) {
    const size_t message = set->n / 8;
    const size_t public_key = KSI_RLIZARD_HASH_BYTES + message * set->q_bits;
    const size_t encrypted = message * (set->p_bits + set->p2_bits);
    return (ks_rlizard_info){
        .name = set->name,
        .public_key_bytes = public_key,
        .secret_key_bytes = sizeof(uint16_t) * set->s_weight + message + public_key,
        .ciphertext_bytes = encrypted + set->secret_bytes,
        .shared_secret_bytes = set->secret_bytes,
        .message_bytes = message,
        .encrypted_bytes = encrypted,
    };
}

ks_status ks_rlizard_describe(ks_rlizard_set set, ks_rlizard_info *info) {
    const ksi_rlizard_set *found = ksi_rlizard_set_of(set);
    if (!found || !info) {
        return found ? KS_ERR_ARGUMENT : KS_ERR_SET;
    }
    *info = ksi_rlizard_info(found);
    return KS_OK;
}

void ksi_rlizard_hash_begin(ksi_shake *shake, const ksi_rlizard_set *set, uint8_t domain) {
    char tag[KSI_DOMAIN_BYTES] = KSI_RLIZARD_DOMAIN_PREFIX;
    tag[KSI_DOMAIN_BYTES - 2] = (char)domain;
    tag[KSI_DOMAIN_BYTES - 1] = (char)set->id;
    ksi_shake256_begin(shake, tag);
}

void ksi_rlizard_hash(const ksi_rlizard_set *set, uint8_t domain, ks_bytes first, ks_bytes second,
                      uint8_t *out, size_t size) {
    ksi_shake shake;
    ksi_rlizard_hash_begin(&shake, set, domain);
    ksi_shake_absorb(&shake, first.data, first.size);
    ksi_shake_absorb(&shake, second.data, second.size);
    ksi_shake_squeeze(&shake, out, size);
    ksi_wipe(&shake, sizeof shake);
}
