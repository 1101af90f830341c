#include "hardware.h"

#include "sets.h"

void move(end source, end operation, end sink, uint32_t count) {
    if (count) {
        REGISTER(SOURCE) = source;
        REGISTER(OPERATION) = operation;
        REGISTER(SINK) = sink;
        REGISTER(COUNT) = count;
    }
}

void copy(end source, end sink, uint32_t count) {
    move(source, APPLY(COPY), sink, count);
}

end ramp(uint32_t first, uint32_t step) {
    REGISTER(FIRST) = first;
    REGISTER(STEP) = step;
    return FROM(RAMP);
}

void put(end sink, uint32_t word) {
    copy(ramp(word, 0), sink, 1);
}

uint32_t get(end source) {
    REGISTER(DIGEST) = 0;
    copy(source, TO(DIGEST), 1);
    return REGISTER(DIGEST);
}

static uint32_t job(uint32_t op, uint32_t log_n, uint32_t size) {
    return op << 8 * KSI_CONTROL_JOB_OP_OFFSET | log_n << 8 * KSI_CONTROL_JOB_LOG_N_OFFSET |
           size << 8 * KSI_CONTROL_JOB_SIZE_OFFSET;
}

void ntt_begin(uint32_t op, uint32_t log_n, uint32_t log_spacing) {
    REGISTER(NTT_JOB) = job(op, log_n, log_spacing);
}

void ternary_multiply(uint32_t log_n, end terms, uint32_t weight, uint32_t dense,
                      uint32_t product) {
    const uint32_t n = 1U << log_n;
    REGISTER(SPAN) = n;
    REGISTER(STRIDE) = n >> REGISTER(TERNARY_LOG_LANES);
    REGISTER(TERNARY_JOB) = job(0, log_n, weight);
    copy(packed(terms, 16, 0), TO(TERMS), weight);
    copy(strided(load(dense)), TO(DENSE), n);
    copy(FROM(TERNARY), strided(store(product)), n);
}

void shake_begin(uint32_t kind, uint32_t bytes) {
    REGISTER(SHAKE_STOP) = 0;
    REGISTER(SHAKE_KIND) = kind;
    REGISTER(SHAKE_START) = bytes;
}

void hash_begin(const char *domain, uint32_t bytes) {
    uint32_t words[2] = {0, 0};
    for (unsigned i = 0; i < KSI_DOMAIN_BYTES; i++) {
        ((char *)words)[i] = domain[i];
    }
    shake_begin(KSI_COPROCESSOR_SHAKE_SHAKE256, KSI_DOMAIN_BYTES + bytes);
    copy(ramp(words[0], words[1] - words[0]), TO(SHAKE), 2);
}

void wipe(uint32_t failed) {
    enum { FLUSH_LOG_N = 8 };
    const bool has_ntt = !(failed >> KSI_COPROCESSOR_ENGINE_NTT & 1);
    REGISTER(SHAKE_STOP) = 0;
    if (!(failed >> KSI_COPROCESSOR_ENGINE_TERNARY & 1)) {
        REGISTER(TERNARY_WIPE) = 0;
    }
    for (int workspace = 0; has_ntt && workspace < 2; workspace++) {
        ntt_begin(KSI_NTT_OP_WIPE, largest_ring()->log_n, 0);
    }
    copy(ramp(0, 0), store(0), KSI_CONTROL_MEMORY_WORDS);
    if (has_ntt) { /* zeros through every queue between the memory and the engine */
        ntt_begin(KSI_NTT_OP_MULTIPLY, FLUSH_LOG_N, 0);
        move(load(0), APPLY(ADD), TO(NTT), 2U << FLUSH_LOG_N);
        copy(FROM(NTT), store(0), 1U << FLUSH_LOG_N);
    }
    REGISTER(DIGEST) = 0;
}
