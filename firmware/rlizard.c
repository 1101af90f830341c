/* RLizard: host-lib/src/rlizard as moves. Implicit rejection is a move whose writes the verdict
 * enables, so not even this processor learns whether a ciphertext was altered. */
#include "batch.h"
#include "sets.h"

/* The polynomial memory. Only the first three hold a value a word. */
enum {
    A = 0,
    B = A + KSI_RLIZARD_MAX_N,
    PRODUCT = B + KSI_RLIZARD_MAX_N,
    KEY_HASH = PRODUCT + KSI_RLIZARD_MAX_N,
    DELTA = KEY_HASH + KSI_RLIZARD_HASH_BYTES / 4,
    REJECTION = DELTA + KSI_RLIZARD_MAX_N / 32,
    S = REJECTION + KSI_RLIZARD_MAX_N / 32,
    R = S + KSI_RLIZARD_MAX_WEIGHT / 2,
    CIPHERTEXT = R + KSI_RLIZARD_MAX_WEIGHT / 2,
};
_Static_assert(CIPHERTEXT + 2 * KSI_RLIZARD_MAX_N * KSI_RLIZARD_SETS_MAX_P_BITS / 32 <=
                   KSI_CONTROL_MEMORY_WORDS,
               "the memory must hold c1 and c2 at p' = p");

/* A set, with its sizes in words. */
typedef struct {
    const ksi_rlizard_set *set;
    uint32_t log_n, p2_bits;
    uint32_t message, c1, c2, d;
    bool
        checking; /* compare each part of a ciphertext with the stored one, instead of storing it */
} scheme;

static void hash_begin_for(const scheme *s, char letter, uint32_t words) {
    char domain[KSI_DOMAIN_BYTES] = KSI_RLIZARD_DOMAIN_PREFIX;
    domain[KSI_DOMAIN_BYTES - 2] = letter;
    domain[KSI_DOMAIN_BYTES - 1] = (char)s->set->id;
    hash_begin(domain, 4 * words);
}

/* Rounds n values to `bits`, as the part of the ciphertext at `offset`. */
static void emit(const scheme *s, end source, end operation, uint32_t bits, uint32_t offset) {
    const end sink = store(s->checking ? PRODUCT : CIPHERTEXT + offset);
    move(source, operation, packed(sink, bits, s->set->q_bits - bits), s->set->n);
    if (s->checking) {
        move(load(PRODUCT), at(APPLY(SUBTRACT), CIPHERTEXT + offset), TO(VERDICT),
             s->message * bits);
    }
}

static void encrypt_delta(const scheme *s) {
    ternary_multiply(s->log_n, load(R), s->set->r_weight, A, PRODUCT);
    emit(s, load(PRODUCT), APPLY(COPY), s->set->p_bits, 0);
    ternary_multiply(s->log_n, load(R), s->set->r_weight, B, PRODUCT);
    emit(s, packed(load(DELTA), 1, s->set->q_bits - 1), at(APPLY(ADD), PRODUCT), s->p2_bits, s->c1);
}

static void decrypt(const scheme *s) {
    const uint32_t p_bits = s->set->p_bits;
    copy(packed(load(CIPHERTEXT), p_bits, 0), store(PRODUCT), s->set->n);
    ternary_multiply(s->log_n, load(S), s->set->s_weight, PRODUCT, PRODUCT);
    move(packed(load(CIPHERTEXT + s->c1), s->p2_bits, p_bits - s->p2_bits),
         at(APPLY(SUBTRACT), PRODUCT), packed(store(DELTA), 1, p_bits - 1), s->set->n);
}

/* The ciphertext that delta determines. */
static void encapsulate(const scheme *s) {
    const uint32_t d = CIPHERTEXT + s->c1 + s->c2, input = KSI_RLIZARD_HASH_BYTES / 4 + s->message;
    hash_begin_for(s, KSI_RLIZARD_DOMAIN_COINS, input);
    copy(load(KEY_HASH), TO(SHAKE), input); /* delta follows it */
    if (s->checking) {
        move(FROM(SHAKE), at(APPLY(SUBTRACT), d), TO(VERDICT), s->d);
    } else {
        copy(FROM(SHAKE), store(d), s->d);
    }
    REGISTER(SPAN) = s->set->n;
    copy(FROM(TERMS), packed(store(R), 16, 0), s->set->r_weight);
    encrypt_delta(s);
}

static void send_secret(const scheme *s) {
    hash_begin_for(s, KSI_RLIZARD_DOMAIN_SECRET, s->c1 + s->c2 + s->d + s->message);
    copy(load(CIPHERTEXT), TO(SHAKE), s->c1 + s->c2 + s->d);
    copy(load(DELTA), TO(SHAKE), s->message);
    copy(FROM(SHAKE), TO(LINK), s->d);
}

static bool receive(batch *work, uint32_t address, uint32_t words) {
    const bool present = has_words(work, words);
    copy(FROM(LINK), store(address), present ? words : 0);
    return present;
}

static uint32_t run_encaps(batch *work, const scheme *s) {
    while (receive(work, DELTA, s->message)) {
        encapsulate(s);
        answer(work, 4 * (s->c1 + s->c2 + 2 * s->d));
        copy(load(CIPHERTEXT), TO(LINK), s->c1 + s->c2 + s->d);
        send_secret(s);
    }
    return final_status(work);
}

static uint32_t run_decaps(batch *work, const scheme *s) {
    if (!receive(work, S, s->set->s_weight / 2) || !receive(work, REJECTION, s->message)) {
        return STATUS(BAD_LENGTH);
    }
    while (receive(work, CIPHERTEXT, s->c1 + s->c2 + s->d)) {
        REGISTER(DIGEST) = 0;
        decrypt(s);
        encapsulate(s);
        copy(load(REJECTION), at(TO(MEMORY_IF), DELTA), s->message);
        answer(work, 4 * s->d);
        send_secret(s);
    }
    return final_status(work);
}

static uint32_t run_encrypt(batch *work, const scheme *s) {
    while (receive(work, DELTA, s->message)) {
        if (!receive(work, R, s->set->r_weight / 2)) {
            return STATUS(BAD_LENGTH);
        }
        encrypt_delta(s);
        answer(work, 4 * (s->c1 + s->c2));
        copy(load(CIPHERTEXT), TO(LINK), s->c1 + s->c2);
    }
    return final_status(work);
}

uint32_t run_rlizard(batch *work) {
    const ksi_rlizard_set *set = rlizard_set_of(work->kind);
    if (!set) {
        return STATUS(UNSUPPORTED);
    }
    const bool bare = work->opcode == KSI_COPROCESSOR_OPCODE_RLIZARD_ENCRYPT;
    const uint32_t message = set->n / 32, p2_bits = bare ? work->bits : set->p2_bits;
    if (p2_bits - 1 >= set->p_bits) {
        return STATUS(BAD_ARGUMENT);
    }
    const scheme s = {
        .set = set,
        .log_n = log2_of(set->n),
        .p2_bits = p2_bits,
        .message = message,
        .c1 = message * set->p_bits,
        .c2 = message * p2_bits,
        .d = set->secret_bytes / 4,
        .checking = work->opcode == KSI_COPROCESSOR_OPCODE_RLIZARD_DECAPS,
    };
    if (!receive(work, KEY_HASH, KSI_RLIZARD_HASH_BYTES / 4) || !has_words(work, set->n)) {
        return STATUS(BAD_LENGTH);
    }
    copy(packed(FROM(LINK), 16, 0), store(A), set->n);
    copy(packed(FROM(LINK), 16, 0), store(B), set->n);
    return bare ? run_encrypt(work, &s) : s.checking ? run_decaps(work, &s) : run_encaps(work, &s);
}
