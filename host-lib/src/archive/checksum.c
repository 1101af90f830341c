#include "archive/checksum.h"

#include <pthread.h>

#include "core/bytes.h"
#include "core/cpu.h"
#include "driver/crc32c.h"
#include "spec/protocol.h"

#define WORD_BYTES 8

/* tables[i][b] is the remainder of byte b followed by i zero bytes. */
static uint32_t tables[WORD_BYTES][256];
static pthread_once_t tables_once = PTHREAD_ONCE_INIT;

static void fill_tables(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t state = byte;
        for (size_t i = 0; i < WORD_BYTES; i++) {
            for (int bit = 0; bit < 8; bit++) {
                state = state >> 1 ^ (KSI_PROTOCOL_CRC_POLYNOMIAL & -(state & 1));
            }
            tables[i][byte] = state;
        }
    }
}

/* Without a CRC instruction, the driver's constant-time code would cost more than the scan. */
static uint32_t crc_by_tables(uint32_t crc, const uint8_t *bytes, size_t size) {
    pthread_once(&tables_once, fill_tables);
    uint32_t state = ~crc;
    for (; size >= WORD_BYTES; bytes += WORD_BYTES, size -= WORD_BYTES) {
        const uint64_t word = ksi_load64(bytes) ^ state;
        state = 0;
        for (size_t i = 0; i < WORD_BYTES; i++) {
            state ^= tables[WORD_BYTES - 1 - i][word >> 8 * i & 0xff];
        }
    }
    for (size_t i = 0; i < size; i++) {
        state = state >> 8 ^ tables[0][(state ^ bytes[i]) & 0xff];
    }
    return ~state;
}

uint32_t ksi_checksum(uint64_t position, const uint8_t *bytes, size_t size) {
    return KSI_CPU_PICK2(crc_by_tables, ksi_crc32c)((uint32_t)position + 1, bytes, size);
}

static uint32_t sum_one_by_one(uint64_t first, const uint8_t *items, size_t count, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += ksi_checksum(first + i, items + i * size, size);
    }
    return sum;
}

#ifdef __x86_64__
#define WAYS 4 /* the instruction takes three cycles, and one can start in each */

__attribute__((target("sse4.2"))) static uint32_t
sum_side_by_side(uint64_t first, const uint8_t *items, size_t count, size_t size) {
    uint32_t sum = 0;
    for (; count >= WAYS; count -= WAYS, first += WAYS, items += WAYS * size) {
        uint64_t states[WAYS];
        for (size_t way = 0; way < WAYS; way++) {
            states[way] = ~(uint32_t)(first + way + 1);
        }
        for (size_t at = 0; at < size; at += WORD_BYTES) {
#pragma GCC unroll 4
            for (size_t way = 0; way < WAYS; way++) {
                states[way] =
                    __builtin_ia32_crc32di(states[way], ksi_load64(items + way * size + at));
            }
        }
        for (size_t way = 0; way < WAYS; way++) {
            sum += ~(uint32_t)states[way];
        }
    }
    return sum + sum_one_by_one(first, items, count, size);
}
#endif

uint32_t ksi_checksum_sum(uint64_t first, const uint8_t *items, size_t count, size_t size) {
    return KSI_CPU_PICK2(sum_one_by_one, sum_side_by_side)(first, items, count, size);
}
