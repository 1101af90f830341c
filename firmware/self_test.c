/* Known-answer tests. Inputs are ramps, and outputs go to the digest. known_answers.py has the same
 * tests on the host library, and writes their sizes and answers when the firmware is built. */
#include "batch.h"
#include "known_answers.h"
#include "sets.h"

typedef struct {
    uint32_t ntt, shake;
    uint8_t b[KSI_PEKS_SETS_MAX_PROBES];
    uint32_t tag[KSI_PEKS_TAG_BYTES / 4];
} ring_answers;

static const ring_answers ANSWERS[] = {KAT_BY_RING};

static end noise(void) {
    return ramp(KAT_FIRST, KAT_STEP);
}

static bool mover_works(const ksi_peks_params *ring) {
    (void)ring;
    const uint32_t half = KSI_CONTROL_MEMORY_WORDS / 2;
    copy(noise(), store(0), 2 * half);
    move(load(0), at(APPLY(ADD), half), TO(DIGEST), half);
    return REGISTER(DIGEST) == KAT_MOVER;
}

/* One job for each workspace. */
static bool ntt_works(const ksi_peks_params *ring) {
    for (uint32_t op = KSI_NTT_OP_MULTIPLY; op <= KSI_NTT_OP_CONVOLVE; op++) {
        ntt_begin(op, ring->log_n, 0);
        copy(packed(noise(), ring->q_bits - 1, 0), TO(NTT), 2 * ring->n);
        copy(FROM(NTT), TO(DIGEST), ring->n);
    }
    return REGISTER(DIGEST) == ANSWERS[ring->id - 1].ntt;
}

static bool ternary_works(const ksi_peks_params *ring) {
    (void)ring;
    copy(noise(), store(0), 1U << KAT_TERNARY_LOG_N);
    ternary_multiply(KAT_TERNARY_LOG_N, noise(), KAT_SAMPLES, 0, 0);
    copy(load(0), TO(DIGEST), 1U << KAT_TERNARY_LOG_N);
    return REGISTER(DIGEST) == KAT_TERNARY;
}

static void hash_noise(uint32_t kind) {
    shake_begin(kind, KAT_MESSAGE_BYTES);
    copy(noise(), TO(SHAKE), words_in(KAT_MESSAGE_BYTES));
}

static bool shake_works(const ksi_peks_params *ring) {
    hash_noise(KSI_COPROCESSOR_SHAKE_SHAKE128);
    copy(FROM(SHAKE), TO(DIGEST), KAT_SAMPLES);
    copy(FROM(UNIFORM), store(0), KAT_SAMPLES);
    hash_noise(KSI_COPROCESSOR_SHAKE_SHAKE256);
    move(FROM(TRITS), at(APPLY(ADD_SCALE), 0), TO(DIGEST), KAT_SAMPLES);
    hash_noise(KSI_COPROCESSOR_SHAKE_SHAKE256);
    REGISTER(SPAN) = 1U << KAT_TERNARY_LOG_N;
    copy(FROM(TERMS), TO(DIGEST), KAT_SAMPLES);
    return REGISTER(DIGEST) == ANSWERS[ring->id - 1].shake;
}

static void trial(uint32_t opcode, uint32_t argument, uint32_t bytes) {
    REGISTER(ARGUMENT) = argument;
    REGISTER(LENGTH) = bytes;
    REGISTER(TRIAL) = opcode;
}

/* Every engine gets one trapdoor, which must match the first of two ciphertexts. A lane that errs
 * fails one of the 16 probes. */
static bool sieve_works(const ksi_peks_params *ring) {
    const ring_answers *answers = &ANSWERS[ring->id - 1];
    const uint32_t engines = REGISTER(ENGINES), trapdoor_bytes = ring->n * ring->t_bits / 8;
    const uint32_t a_bytes = ksi_peks_a_bytes(ring);
    const uint32_t ciphertext_bytes = a_bytes + ksi_peks_b_bytes(ring) + KSI_PEKS_TAG_BYTES;
    if (!engines) {
        return true;
    }
    trial(KSI_PROTOCOL_OPCODE_LOAD, ring->id, engines * trapdoor_bytes);
    for (uint32_t engine = 0; engine < engines; engine++) {
        copy(noise(), TO(TRIAL), trapdoor_bytes / 4);
    }
    (void)REGISTER(TRIAL);

    trial(KSI_PROTOCOL_OPCODE_SCAN, 0, 2 * ciphertext_bytes);
    copy(noise(), TO(TRIAL), a_bytes / 4);
    for (unsigned probe = 0; probe < sizeof answers->b; probe++) {
        copy(ramp(answers->b[probe], 0), TO(TRIAL), KSI_PEKS_PROBE_STRIDE / 4);
    }
    for (unsigned i = 0; i < KSI_PEKS_TAG_BYTES / 4; i++) {
        put(TO(TRIAL), answers->tag[i]);
    }
    copy(noise(), TO(TRIAL), ciphertext_bytes / 4);
    const uint32_t matches = REGISTER(TRIAL);

    trial(KSI_PROTOCOL_OPCODE_LOAD, ring->id, 0);
    (void)REGISTER(TRIAL);
    return matches == engines;
}

#define ENGINE(name) KSI_COPROCESSOR_ENGINE_##name
#define CONFIRM_ENGINES (1U << ENGINE(NTT) | 1U << ENGINE(SHAKE))

uint32_t self_test(uint32_t failed) {
    static bool (*const TESTS[])(const ksi_peks_params *) = {
        [ENGINE(MOVER)] = mover_works,     [ENGINE(NTT)] = ntt_works,
        [ENGINE(TERNARY)] = ternary_works, [ENGINE(SHAKE)] = shake_works,
        [ENGINE(SIEVE)] = sieve_works,
    };
    REGISTER(TESTING) = true;
    for (uint32_t engine = 0; engine < sizeof TESTS / sizeof *TESTS; engine++) {
        const bool is_sieve = engine == ENGINE(SIEVE);
        if (failed & (1U << engine | (is_sieve ? CONFIRM_ENGINES : 0))) {
            continue;
        }
        REGISTER(SHAKE_STOP) = 0;
        REGISTER(DIGEST) = 0;
        failed |= (uint32_t)!TESTS[engine](largest_ring()) << engine;
        if (REGISTER(STALLED)) { /* a hung search may have left either engine in mid-job */
            failed |= 1U << engine | (is_sieve ? CONFIRM_ENGINES : 0);
            REGISTER(STALLED) = false;
        }
    }
    wipe(failed);
    REGISTER(FAILED) = failed;
    REGISTER(TESTING) = false;
    return failed;
}
