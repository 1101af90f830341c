/* Retrieval over ring-LWE, in Z_q[x] / (x^N + 1).
 *
 * Rows are packed into at most KSI_PIR_RLWE_MAX_TERMS groups, and a query encrypts a bit m for each
 * as (a, b = a s + e + m floor(q / 16)). The secret s is new in every query, so the masks `a` can
 * be fixed and public, and only b is sent. A group is cut into columns: polynomials whose
 * coefficients are its half-bytes, from -8 to 7. The reply to a column is the sum, over the groups,
 * of polynomial times ciphertext. Its `a` half does not depend on the query. */
#ifndef KSI_PIR_RLWE_H
#define KSI_PIR_RLWE_H

#include "pir/backend.h"

enum {
    KSI_RLWE_N = KSI_PIR_RLWE_N,
    KSI_RLWE_COLUMN_BYTES = KSI_RLWE_N * KSI_PIR_RLWE_DIGIT_BITS / 8,
    KSI_RLWE_POLY_BYTES = KSI_RLWE_N * KSI_PIR_RLWE_Q_BITS / 8,
};

typedef uint32_t ksi_rlwe_poly[KSI_RLWE_N];

typedef struct ksi_rlwe_plan {
    size_t group_bytes;
    size_t terms; /* groups that hold a row */
    size_t columns;
} ksi_rlwe_plan;

ksi_rlwe_plan ksi_rlwe_plan_of(size_t k, ksi_pir_shape shape);

/* Makes the ring's tables. Call it before ksi_rlwe_transform. */
KS_CHECKED ks_status ksi_rlwe_ready(void);

/* One polynomial of a ksi_pir_rows, transformed. */
void ksi_rlwe_transform(uint32_t *out, const void *rows, const ksi_rlwe_plan *plan, size_t term,
                        size_t column);

/* The first `terms` masks, transformed. For free(). */
KS_CHECKED ks_status ksi_rlwe_masks(ksi_rlwe_poly **a, size_t terms);

/* A reply is the transformed sum of a for each column, and then the sums of b, untransformed and
 * only as far as they carry data. These take transformed sums; the second destroys its own. */
void ksi_rlwe_write_a(uint8_t *reply, size_t column, const uint32_t *a);
void ksi_rlwe_write_b(uint8_t *reply, const ksi_rlwe_plan *plan, size_t column, uint32_t *b);

/* Where a reply gets its transformed polynomials. */
typedef void (*ksi_rlwe_source)(uint32_t *out, const void *context, const ksi_rlwe_plan *plan,
                                size_t term, size_t column);

/* The reply, a few polynomials at a time: on the card if the session's device has one. */
KS_CHECKED ks_status ksi_rlwe_reply(const ksi_pir_session *session, const uint8_t *selection,
                                    const ksi_rlwe_plan *plan, ksi_rlwe_source source,
                                    const void *context, uint8_t *reply);

/* The pieces of the client, apart so that tests can check their distributions. */
void ksi_rlwe_uniform(uint32_t *out, const uint8_t *seed, uint64_t stream);
void ksi_rlwe_noise(int32_t *out, const uint8_t *seed, uint64_t stream);

#endif
