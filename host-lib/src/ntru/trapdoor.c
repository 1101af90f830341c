/* The integer arithmetic around the sampler: the target going in, and the checks coming out. */
#include "core/memory.h"
#include "ntru/key.h"

typedef struct {
    ksi_gaussian stream;
    int32_t x0[KSI_FFT_MAX_N];
    int32_t x1[KSI_FFT_MAX_N];
    uint32_t product[KSI_FFT_MAX_N];
} workspace;

static void open_stream(ksi_gaussian *stream, const ksi_ntru_key *key, const char domain[8],
                        const uint8_t *message, size_t message_len) {
    ksi_shake shake;
    uint8_t stream_key[32];
    ksi_shake256_begin(&shake, "KSV1NTSA");
    ksi_shake_absorb(&shake, key->seed, sizeof key->seed);
    ksi_shake_absorb(&shake, domain, KSI_DOMAIN_BYTES);
    ksi_shake_absorb(&shake, message, message_len);
    ksi_shake_squeeze(&shake, stream_key, sizeof stream_key);
    ksi_gaussian_init(stream, stream_key);
    ksi_wipe(&shake, sizeof shake);
    ksi_wipe(stream_key, sizeof stream_key);
}

/* (target, 0) = (-target*F row0 + target*f row1) / q. Whole multiples of a row do not change
 * the coset, so the two products matter only modulo q. */
static void reduce_target(workspace *work, const ksi_ntru_key *key, const uint32_t *target) {
    const ksi_ntt *ntt = key->ntt;
    uint32_t *times_F = (uint32_t *)work->x0;
    uint32_t *times_f = (uint32_t *)work->x1;
    ksi_ntt_forward_signed(ntt, work->product, (const int32_t *)target);
    ksi_ntt_multiply(ntt, times_F, work->product, key->F_ntt);
    ksi_ntt_multiply(ntt, times_f, work->product, key->f_ntt);
    ksi_ntt_inverse(ntt, times_F);
    ksi_ntt_inverse(ntt, times_f);
    for (size_t i = 0; i < key->params->n; i++) {
        work->x0[i] = -ksi_mod_centre(times_F[i], key->params->q);
        work->x1[i] = ksi_mod_centre(times_f[i], key->params->q);
    }
}

/* |(s, t)|^2, where s = target - t*h mod q is found without the sampler's help. */
static uint64_t squared_norm(uint32_t *product, const ksi_ntt *ntt, const uint32_t *h_ntt,
                             const uint32_t *target, const int32_t *t) {
    const uint32_t q = ntt->modulus.q;
    ksi_ntt_forward_signed(ntt, product, t);
    ksi_ntt_multiply(ntt, product, product, h_ntt);
    ksi_ntt_inverse(ntt, product);
    uint64_t sum = 0;
    for (size_t i = 0; i < ntt->n; i++) {
        const int64_t s = ksi_mod_centre(ksi_mod_fold(target[i] + q - product[i], q), q);
        sum += (uint64_t)(s * s) + (uint64_t)((int64_t)t[i] * t[i]);
    }
    return sum;
}

/* (1.05 sigma)^2 2N, where 1.05^2 = 441/400. */
static uint64_t norm_limit(const ksi_peks_params *params) {
    return UINT64_C(441) * params->sigma * params->sigma * 2 * params->n / 400;
}

bool ksi_ntru_verify(const ksi_peks_params *params, const ksi_ntt *ntt, const uint32_t *h_ntt,
                     const uint32_t *target, const int32_t *t) {
    uint32_t product[KSI_FFT_MAX_N];
    const uint64_t norm = squared_norm(product, ntt, h_ntt, target, t);
    ksi_wipe(product, sizeof product);
    return !ksi_ntru_rejected((norm | (norm_limit(params) - norm)) >> 63);
}

/* Non-zero unless every coefficient fits t_bits signed. */
static uint32_t overflow(const ksi_peks_params *params, const int32_t *t) {
    uint32_t seen = 0;
    for (size_t i = 0; i < params->n; i++) {
        seen |= (uint32_t)t[i] + (1U << (params->t_bits - 1));
    }
    return ~ksi_ct_equal(seen >> params->t_bits, 0) & 1;
}

ks_status ksi_ntru_sample_traced(const ksi_ntru_key *key, const char domain[8],
                                 const uint8_t *message, size_t message_len, const uint32_t *target,
                                 int32_t *t, ksi_shake *trace) {
    const ksi_peks_params *params = key->params;
    const size_t centres_size = sizeof(double) * 2 * params->n;
    double *centres = trace ? ksi_allocate(1, centres_size) : NULL;
    if (trace && !centres) {
        return KS_ERR_MEMORY;
    }
    const uint64_t limit = norm_limit(params);
    workspace work;
    open_stream(&work.stream, key, domain, message, message_len);
    reduce_target(&work, key, target);

    ks_status status = KS_OK;
    uint64_t retry = 0;
    do {
        ksi_sampler_draw(&key->sampler, &work.stream, work.x0, work.x1, t, centres);
        if (trace) {
            ksi_shake_absorb(trace, centres, centres_size);
        }
        const uint64_t norm = squared_norm(work.product, key->ntt, key->h_ntt, target, t);
        /* Chance cannot double the norm, but a fault does. To retry then would hand out a
         * different trapdoor from the one that a sound run gives. */
        if (ksi_ntru_rejected((norm | (4 * limit - norm)) >> 63)) {
            ksi_wipe(t, params->n * sizeof t[0]);
            status = KS_ERR_SELFTEST;
            break;
        }
        /* The law of a discarded draw does not depend on the key. */
        retry = (limit - norm) >> 63 | overflow(params, t);
    } while (ksi_ntru_rejected(retry));

    ksi_wipe(&work, sizeof work);
    ksi_wipe_and_free(centres, centres_size);
    return status;
}

ks_status ksi_ntru_sample(const ksi_ntru_key *key, const char domain[8], const uint8_t *message,
                          size_t message_len, const uint32_t *target, int32_t *t) {
    const ks_status status = ksi_ntru_self_test();
    if (status != KS_OK) {
        return status;
    }
    return ksi_ntru_sample_traced(key, domain, message, message_len, target, t, NULL);
}
