/* A key file is the header, the parameters, then u and d or else the n bits of -p. The header's
 * set is the ring. */
#include "core/bytes.h"
#include "core/file_header.h"
#include "core/keccak.h"
#include "research/ggh.h"

enum { BODY_OFFSET = KSI_FILES_HEADER_BYTES + KSI_GGH_PARAMS_BYTES };

/* The key id covers the ring, the parameters, u and d. */
static void write_preamble(const ks_research_ggh_key *key, uint8_t kind, uint8_t out[BODY_OFFSET]) {
    const ks_research_ggh_params *params = &key->info.params;
    uint8_t *fields = out + KSI_FILES_HEADER_BYTES;
    KSI_PUT(fields, KSI_GGH_PARAMS_N, params->n);
    KSI_PUT(fields, KSI_GGH_PARAMS_SIGMA, params->sigma);
    KSI_PUT(fields, KSI_GGH_PARAMS_H, params->h);
    KSI_PUT(fields, KSI_GGH_PARAMS_K, params->k);

    ksi_file_header header = {.kind = kind, .set = (uint8_t)params->ring, .count = 1};
    ksi_shake shake;
    ksi_shake256_begin(&shake, KSI_GGH_DOMAIN_KEY_ID);
    ksi_shake_absorb(&shake, &header.set, sizeof header.set);
    ksi_shake_absorb(&shake, fields, KSI_GGH_PARAMS_BYTES);
    ksi_shake_absorb(&shake, key->integers, 2 * key->info.integer_bytes);
    ksi_shake_squeeze(&shake, header.key_id, sizeof header.key_id);
    ksi_file_header_write(out, &header);
}

ks_status ks_research_ggh_public_key_export(const ks_research_ggh_key *key, uint8_t *bytes,
                                            size_t size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    if (!ksi_holds(bytes, size, 1, key->info.public_key_bytes)) {
        return KS_ERR_LENGTH;
    }
    write_preamble(key, KSI_FILES_KIND_GGH_PUBLIC_KEY, bytes);
    memcpy(bytes + BODY_OFFSET, key->integers, size - BODY_OFFSET);
    return KS_OK;
}

ks_status ks_research_ggh_secret_key_export(const ks_research_ggh_key *key, uint8_t *bytes,
                                            size_t size) {
    if (!key || !key->info.row) {
        return key ? KS_ERR_KIND : KS_ERR_ARGUMENT;
    }
    if (!ksi_holds(bytes, size, 1, key->info.secret_key_bytes)) {
        return KS_ERR_LENGTH;
    }
    write_preamble(key, KSI_FILES_KIND_GGH_SECRET_KEY, bytes);
    memset(bytes + BODY_OFFSET, 0, size - BODY_OFFSET);
    for (size_t i = 0; i < key->info.params.n; i++) { /* gamma is even, so -p is the parity */
        bytes[BODY_OFFSET + i / 8] |= (uint8_t)((key->row[i] & 1) << i % 8);
    }
    return KS_OK;
}

static ks_status read_public(ks_research_ggh_key *key, const uint8_t *body) {
    ksi_ggh_load(key, key->u, body);
    ksi_ggh_load(key, key->d, body + key->info.integer_bytes);
    return ksi_ggh_expand_public(key);
}

static ks_status read_secret(ks_research_ggh_key *key, const uint8_t *body) {
    const size_t n = key->info.params.n;
    if (n % 8 && body[n / 8] >> n % 8) {
        return KS_ERR_MALFORMED;
    }
    ksi_split_primes primes;
    ks_status status = ksi_ggh_primes(&primes, key);
    if (status == KS_OK) {
        status = ksi_ggh_derive(key, &primes, body);
    }
    ksi_split_primes_free(&primes);
    return status;
}

static ks_status read_key(ks_research_ggh_key **key, uint8_t kind, const uint8_t *bytes,
                          size_t size) {
    ksi_file_header header;
    ks_status status = ksi_file_header_read(&header, kind, bytes, size);
    if (status != KS_OK) {
        return status;
    }
    if (header.count != 1 || size < BODY_OFFSET) {
        return header.count != 1 ? KS_ERR_MALFORMED : KS_ERR_TRUNCATED;
    }
    const uint8_t *fields = bytes + KSI_FILES_HEADER_BYTES;
    const ks_research_ggh_params params = {
        .ring = header.set,
        .n = (uint32_t)KSI_GET(fields, KSI_GGH_PARAMS_N),
        .sigma = (uint32_t)KSI_GET(fields, KSI_GGH_PARAMS_SIGMA),
        .h = (uint32_t)KSI_GET(fields, KSI_GGH_PARAMS_H),
        .k = (uint32_t)KSI_GET(fields, KSI_GGH_PARAMS_K),
    };
    status = ksi_ggh_allocate(key, &params);
    if (status != KS_OK) {
        return status;
    }
    const bool secret = kind == KSI_FILES_KIND_GGH_SECRET_KEY;
    const ks_research_ggh_info *info = &(*key)->info;
    status = ksi_file_expect(size, secret ? info->secret_key_bytes : info->public_key_bytes);
    if (status == KS_OK) {
        status = (secret ? read_secret : read_public)(*key, bytes + BODY_OFFSET);
    }
    if (status != KS_OK) {
        return status;
    }
    uint8_t expected[BODY_OFFSET];
    write_preamble(*key, kind, expected);
    return memcmp(expected, bytes, sizeof expected) == 0 ? KS_OK : KS_ERR_CHECKSUM;
}

static ks_status import(ks_research_ggh_key **key, uint8_t kind, const uint8_t *bytes,
                        size_t size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    return ksi_ggh_finish(key, read_key(key, kind, bytes, size));
}

ks_status ks_research_ggh_public_key_import(ks_research_ggh_key **key, const uint8_t *bytes,
                                            size_t size) {
    return import(key, KSI_FILES_KIND_GGH_PUBLIC_KEY, bytes, size);
}

ks_status ks_research_ggh_secret_key_import(ks_research_ggh_key **key, const uint8_t *bytes,
                                            size_t size) {
    return import(key, KSI_FILES_KIND_GGH_SECRET_KEY, bytes, size);
}
