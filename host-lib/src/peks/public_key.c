#include <stdlib.h>

#include "core/bytes.h"
#include "core/keccak.h"
#include "core/memory.h"
#include "peks/keys.h"

ks_status ksi_peks_public_key_finish(ks_peks_public_key *key, const ksi_peks_params *params,
                                     const char *id_domain) {
    for (size_t i = 0; i < params->n; i++) {
        if (key->h[i] >= params->q) {
            return KS_ERR_BAD_KEY;
        }
    }
    key->params = params;
    key->ntt = ksi_ntt_shared(params->n, params->q);
    if (!key->ntt) {
        return KS_ERR_MEMORY;
    }
    memcpy(key->h_transform, key->h, sizeof key->h);
    ksi_ntt_forward(key->ntt, key->h_transform);

    uint8_t packed[sizeof key->h];
    ksi_pack(packed, key->h, params->n, params->q_bits);
    ksi_shake shake;
    ksi_shake256_begin(&shake, id_domain);
    ksi_shake_absorb(&shake, &(uint8_t){(uint8_t)params->id}, 1);
    ksi_shake_absorb(&shake, packed, ks_peks_public_key_bytes(params->id));
    ksi_shake_squeeze(&shake, key->id, sizeof key->id);
    return KS_OK;
}

ks_status ks_peks_public_key_import(ks_peks_public_key **key, ks_peks_set set, const uint8_t *bytes,
                                    size_t size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    const ksi_peks_params *params = ksi_peks_params_of(set);
    if (!params) {
        return KS_ERR_SET;
    }
    if (!ksi_holds(bytes, size, 1, ks_peks_public_key_bytes(set))) {
        return KS_ERR_LENGTH;
    }
    ks_peks_public_key *imported = ksi_allocate(1, sizeof *imported);
    if (!imported) {
        return KS_ERR_MEMORY;
    }
    ksi_unpack(imported->h, bytes, params->n, params->q_bits);
    const ks_status status = ksi_peks_public_key_finish(imported, params, KSI_PEKS_DOMAIN_KEY_ID);
    if (status != KS_OK) {
        free(imported);
        return status;
    }
    *key = imported;
    return KS_OK;
}

ks_status ks_peks_public_key_export(const ks_peks_public_key *key, uint8_t *bytes, size_t size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    if (!ksi_holds(bytes, size, 1, ks_peks_public_key_bytes(key->params->id))) {
        return KS_ERR_LENGTH;
    }
    ksi_pack(bytes, key->h, key->params->n, key->params->q_bits);
    return KS_OK;
}

const uint8_t *ks_peks_public_key_id(const ks_peks_public_key *key) {
    return key->id;
}

ks_peks_set ks_peks_public_key_set(const ks_peks_public_key *key) {
    return key->params->id;
}

void ks_peks_public_key_free(ks_peks_public_key *key) {
    free(key);
}
