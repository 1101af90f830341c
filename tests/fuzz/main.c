/* fuzz --list
 * fuzz --target=NAME CORPUS [libFuzzer's options]   adds seeds to the folder CORPUS, then fuzzes
 * fuzz --target=NAME FILE                           reads one input again */
#include <sanitizer/lsan_interface.h>
#include <sodium.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

static const fuzz_target *const targets[] = {
    &peks_key_target,       &peks_scan_target, &bundle_scan_target, &sketch_target,
    &rlizard_target,        &ibe_target,       &ese_target,         &ggh_target,
    &archive_key_target,    &memo_target,      &segment_target,     &frozen_segment_target,
    &packed_segment_target, &lists_target,     &pir_key_target,     &pir_query_target,
    &pir_answer_target,     &paillier_target,  &hxt_index_target,   &hxt_message_target,
    &device_target,         &dma_target,       &lines_target,
};
static const fuzz_target *target;
static const char *corpus;
uint8_t scratch[1 << 16];

/* The linker puts these in the place of the library's. Every checksum is zero, so that a changed
 * input still reaches the code behind it, and randomness repeats, so that a finding does too. */
#define IN_PLACE_OF(name) __asm__("__wrap_" #name)
uint32_t zero_crc(void) IN_PLACE_OF(ksi_crc32c);
uint32_t zero_checksum(void) IN_PLACE_OF(ksi_checksum) __attribute__((alias("__wrap_ksi_crc32c")));
uint32_t zero_sum(void) IN_PLACE_OF(ksi_checksum_sum) __attribute__((alias("__wrap_ksi_crc32c")));
uint32_t always_equal(void) IN_PLACE_OF(crypto_verify_16)
    __attribute__((alias("__wrap_ksi_crc32c")));
void repeatable_bytes(void *out, size_t size) IN_PLACE_OF(randombytes_buf);

uint32_t zero_crc(void) {
    return 0;
}

static uint64_t draws[randombytes_SEEDBYTES / sizeof(uint64_t)];

void repeatable_bytes(void *out, size_t size) {
    draws[0]++;
    randombytes_buf_deterministic(out, size, (const uint8_t *)draws);
}

void restart_randomness(void) {
    draws[0] = 0;
}

int file_holding(const uint8_t *data, size_t size) {
    const int fd = memfd_create("input", 0);
    EXPECT(write(fd, data, size) == (ssize_t)size);
    return fd;
}

void add_seed(const uint8_t *data, size_t size) {
    static unsigned seeds;
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/seed-%u", corpus ? corpus : "", seeds++);
    if (corpus) {
        FILE *file = fopen(path, "wb");
        EXPECT(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    }
    expect(target->read(data, size), "it to be accepted", path, 0);
}

void add_file_seed(int fd) {
    const ssize_t size = pread(fd, scratch, sizeof scratch, 0);
    EXPECT(size > 0);
    add_seed(scratch, (size_t)size);
    close(fd);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    const char *name = *count > 2 ? strchr((*arguments)[1], '=') : NULL;
    for (size_t i = 0; i < COUNT(targets); i++) {
        if (!name) {
            dprintf(STDOUT_FILENO, "%s\n", targets[i]->name);
        } else if (strcmp(name + 1, targets[i]->name) == 0) {
            target = targets[i];
        }
    }
    if (!name) {
        _exit(0);
    }
    struct stat path;
    EXPECT(target && stat((*arguments)[2], &path) == 0);
    corpus = S_ISDIR(path.st_mode) ? (*arguments)[2] : NULL;
    __lsan_disable(); /* it cannot follow pointers that keys hold in guarded memory */
    target->prepare();
    __lsan_enable();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    target->read(data, size);
    return 0;
}
