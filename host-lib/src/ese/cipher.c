/* Encrypt-with-hash (Bellare, Boldyreva and O'Neill, 2007) over NTRU encryption. A hash of the key
 * and the value gives the coins k, r and e. The ring element c = r*h + 2e + k carries k, and k
 * masks the value. */
#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "ese/ese.h"
#include "peks/ternary.h"

enum { K_BITS = 8 * KSI_ESE_MASK_KEY_BYTES };

typedef struct {
    ksi_shake shake;
    uint8_t k[KSI_ESE_MASK_KEY_BYTES];
    int32_t small[KSI_PEKS_MAX_N];
    uint32_t c[KSI_PEKS_MAX_N];
} scratch;

size_t ks_ese_overhead(const ks_ese_public_key *key) {
    return ksi_packed_bytes(key->ring.params->n, key->ring.params->q_bits);
}

/* Writes pack(c, q_bits) for a value, and leaves its k in `s`. */
static void seal_k(const ks_peks_public_key *ring, scratch *s, ks_bytes value, uint8_t *out) {
    const size_t n = ring->params->n;
    const uint32_t q = ring->params->q;
    ksi_shake256_begin(&s->shake, KSI_ESE_DOMAIN_COINS);
    ksi_shake_absorb(&s->shake, ring->id, sizeof ring->id);
    ksi_shake_absorb(&s->shake, value.data, value.size);
    ksi_shake_squeeze(&s->shake, s->k, sizeof s->k);

    ksi_sample_ternary(&s->shake, s->small, n);
    ksi_ntt_forward_signed(ring->ntt, s->c, s->small);
    ksi_ntt_multiply(ring->ntt, s->c, s->c, ring->h_transform);
    ksi_ntt_inverse(ring->ntt, s->c);
    ksi_sample_ternary(&s->shake, s->small, n);
    for (size_t i = 0; i < n; i++) {
        s->c[i] = ksi_mod_fold(s->c[i] + ksi_mod_lift(2 * s->small[i], q), q);
    }
    for (size_t i = 0; i < K_BITS; i++) {
        s->c[i] = ksi_mod_fold(s->c[i] + (s->k[i / 8] >> i % 8 & 1), q);
    }
    ksi_pack(out, s->c, n, ring->params->q_bits);
}

/* f*c = g*r + f*(2e + k), and modulo 2 that is k. */
static void open_k(const ks_ese_secret_key *key, scratch *s, const uint8_t *in) {
    const ksi_ntt *ntt = key->public_key.ring.ntt;
    const uint32_t q = ntt->modulus.q;
    ksi_unpack(s->c, in, ntt->n, key->public_key.ring.params->q_bits);
    for (size_t i = 0; i < ntt->n; i++) {
        s->c[i] = ksi_mod_fold(s->c[i], q); /* a value of q or more fails the comparison later */
    }
    ksi_ntt_forward(ntt, s->c);
    ksi_ntt_multiply(ntt, s->c, s->c, key->f_transform);
    ksi_ntt_inverse(ntt, s->c);
    memset(s->k, 0, sizeof s->k);
    for (size_t i = 0; i < K_BITS; i++) {
        s->k[i / 8] |= (uint8_t)((ksi_mod_centre(s->c[i], q) & 1) << i % 8);
    }
}

static void mask(scratch *s, uint8_t *out, const uint8_t *in, size_t size) {
    ksi_shake256_begin(&s->shake, KSI_ESE_DOMAIN_MASK);
    ksi_shake_absorb(&s->shake, s->k, sizeof s->k);
    ksi_shake_squeeze(&s->shake, out, size);
    for (size_t i = 0; i < size; i++) {
        out[i] ^= in[i];
    }
}

static ks_status check_buffers(const ks_ese_public_key *key, ks_bytes value, ks_bytes ciphertext) {
    if (!key || !ksi_strings_valid(&value, 1) || !ksi_strings_valid(&ciphertext, 1)) {
        return KS_ERR_ARGUMENT;
    }
    const size_t overhead = ks_ese_overhead(key);
    return ciphertext.size >= overhead && ciphertext.size - overhead == value.size ? KS_OK
                                                                                   : KS_ERR_LENGTH;
}

ks_status ks_ese_encrypt(const ks_ese_public_key *key, const uint8_t *value, size_t value_size,
                         uint8_t *ciphertext, size_t ciphertext_size) {
    const ks_bytes plain = {value, value_size};
    const ks_status status = check_buffers(key, plain, (ks_bytes){ciphertext, ciphertext_size});
    if (status == KS_OK) {
        scratch s;
        seal_k(&key->ring, &s, plain, ciphertext);
        mask(&s, ciphertext + ks_ese_overhead(key), value, value_size);
        ksi_wipe(&s, sizeof s);
    }
    return status;
}

ks_status ks_ese_decrypt(const ks_ese_secret_key *key, const uint8_t *ciphertext,
                         size_t ciphertext_size, uint8_t *value, size_t value_size) {
    const ks_ese_public_key *public_key = key ? &key->public_key : NULL;
    const ks_bytes plain = {value, value_size};
    const ks_status status =
        check_buffers(public_key, plain, (ks_bytes){ciphertext, ciphertext_size});
    if (status != KS_OK) {
        return status;
    }
    const size_t overhead = ks_ese_overhead(public_key);
    scratch s;
    uint8_t again[sizeof s.c];
    open_k(key, &s, ciphertext);
    mask(&s, value, ciphertext + overhead, value_size);
    /* An equal c carries an equal k, so the masked value would come out equal too. */
    seal_k(&public_key->ring, &s, plain, again);
    uint32_t differs = ksi_ct_differ(again, ciphertext, overhead);
    KSI_DECLASSIFY(&differs, sizeof differs); /* the result of the call */
    ksi_wipe(&s, sizeof s);
    ksi_wipe(again, overhead);
    if (differs && value_size) {
        ksi_wipe(value, value_size);
    }
    return differs ? KS_ERR_DECRYPT : KS_OK;
}
