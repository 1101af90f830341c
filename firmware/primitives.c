/* The operations that use one engine each. */
#include "batch.h"
#include "sets.h"

uint32_t run_transforms(batch *work) {
    const ksi_peks_params *ring = ring_of(work->kind);
    if (!ring) {
        return STATUS(UNSUPPORTED);
    }
    const uint32_t op = work->opcode == KSI_COPROCESSOR_OPCODE_NTT           ? KSI_NTT_OP_FORWARD
                        : work->opcode == KSI_COPROCESSOR_OPCODE_INVERSE_NTT ? KSI_NTT_OP_INVERSE
                                                                             : KSI_NTT_OP_CONVOLVE;
    const uint32_t input = op == KSI_NTT_OP_CONVOLVE ? 2 * ring->n : ring->n;
    /* Each item goes in before the one before it comes out, so that the engine works meanwhile. */
    for (bool owed = false, more = true; more; owed = more) {
        more = has_words(work, input);
        if (more) {
            ntt_begin(op, ring->log_n, 0);
            copy(FROM(LINK), TO(NTT), input);
        }
        if (owed) {
            answer(work, 4 * ring->n);
            copy(FROM(NTT), TO(LINK), ring->n);
        }
    }
    return final_status(work);
}

uint32_t run_multiply_add(batch *work) {
    const ksi_peks_params *ring = ring_of(work->kind);
    if (!ring) {
        return STATUS(UNSUPPORTED);
    }
    while (has_words(work, (1 + 2 * work->size) << ring->log_n)) {
        copy(FROM(LINK), store(0), ring->n);
        for (uint32_t pair = 0; pair < work->size; pair++) {
            ntt_begin(KSI_NTT_OP_MULTIPLY, ring->log_n, 0);
            copy(FROM(LINK), TO(NTT), 2 * ring->n);
            move(FROM(NTT), at(APPLY(ADD_MOD), 0), store(0), ring->n);
        }
        answer(work, 4 * ring->n);
        copy(load(0), TO(LINK), ring->n);
    }
    return final_status(work);
}

uint32_t run_ternary(batch *work) {
    enum { DENSE = 0, TERMS = KSI_RLIZARD_SETS_MAX_N };
    const uint32_t log_n = work->kind, term_words = words_in(2 * work->size);
    if (log_n <= REGISTER(TERNARY_LOG_LANES) || log_n > log2_of(KSI_RLIZARD_SETS_MAX_N) ||
        work->bits - 1 >= KSI_RLIZARD_SETS_MAX_Q_BITS ||
        work->size - 1 >= KSI_COPROCESSOR_MAX_WEIGHT) {
        return STATUS(BAD_ARGUMENT);
    }
    const uint32_t n = 1U << log_n;
    while (has_words(work, term_words + n / 2)) {
        copy(FROM(LINK), store(TERMS), term_words);
        copy(packed(FROM(LINK), 16, 0), store(DENSE), n);
        ternary_multiply(log_n, load(TERMS), work->size, DENSE, DENSE);
        answer(work, 2 * n);
        REGISTER(STEP) = (1U << work->bits) - 1;
        move(load(DENSE), APPLY(AND), packed(TO(LINK), 16, 0), n);
    }
    return final_status(work);
}

uint32_t run_shake(batch *work) {
    if (work->kind > KSI_COPROCESSOR_SHAKE_SHAKE256) {
        return STATUS(BAD_ARGUMENT);
    }
    while (has_words(work, 2)) {
        const uint32_t output_bytes = get(FROM(LINK)), message_bytes = get(FROM(LINK));
        if (output_bytes > KSI_PROTOCOL_MAX_REPLY_PAYLOAD ||
            !has_words(work, words_in(message_bytes))) {
            return STATUS(BAD_LENGTH);
        }
        shake_begin(work->kind, message_bytes);
        copy(FROM(LINK), TO(SHAKE), words_in(message_bytes));
        answer(work, output_bytes);
        copy(FROM(SHAKE), TO(LINK), words_in(output_bytes));
    }
    return final_status(work);
}
