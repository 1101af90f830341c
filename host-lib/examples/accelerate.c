/* Encrypts three keywords and searches for one, on the device named by the first argument.
 *
 *     cc accelerate.c $(pkg-config --cflags --libs keysieve) && ./a.out sim
 */
#include <keysieve/peks.h>
#include <stdio.h>
#include <stdlib.h>

#define WORD(text) {(const uint8_t *)(text), sizeof(text) - 1}

static const ks_bytes WORDS[] = {WORD("alice"), WORD("bob"), WORD("carol")};
enum { COUNT = sizeof WORDS / sizeof *WORDS };

static void check(ks_status status) {
    if (status != KS_OK) {
        (void)fprintf(stderr, "accelerate: %s\n", ks_status_message(status));
        exit(2); /* NOLINT(concurrency-mt-unsafe): no other thread is running */
    }
}

static int show(void *context, const ks_peks_match *matches, size_t count, uint64_t scanned) {
    (void)context, (void)scanned;
    for (size_t i = 0; i < count; i++) {
        printf("match: %s\n", (const char *)WORDS[matches[i].ciphertext].data);
    }
    return 0;
}

int main(int argc, char **argv) {
    /* This is the one call that turns acceleration on. With NULL, the same code uses the CPU. */
    ks_device *device;
    check(ks_device_open(&device, argc > 1 ? argv[1] : "auto", 0));

    const ks_peks_set set = KS_PEKS_1024;
    const size_t ciphertexts_size = COUNT * ks_peks_ciphertext_bytes(set);
    const size_t trapdoor_size = ks_peks_trapdoor_bytes(set);
    uint8_t *ciphertexts = malloc(ciphertexts_size), *trapdoor = malloc(trapdoor_size);
    ks_peks_secret_key *key;
    check(ks_peks_keygen(&key, set, NULL));
    check(ks_peks_encrypt(device, ks_peks_secret_key_public(key), WORDS, COUNT, NULL, ciphertexts,
                          ciphertexts_size, NULL, 0));
    check(ks_peks_trapdoors(device, key, &WORDS[1], 1, trapdoor, trapdoor_size));

    const ks_peks_range range = {.data = ciphertexts, .count = COUNT};
    ks_peks_stats stats;
    check(ks_peks_test(device, set, trapdoor, trapdoor_size, &range, 1, 0, show, NULL, &stats));
    printf("%s: %llu tests on %llu lanes\n", ks_device_name(device),
           (unsigned long long)stats.tests, (unsigned long long)stats.lanes);

    free(ciphertexts);
    free(trapdoor);
    ks_peks_secret_key_free(key);
    ks_device_close(device);
    return 0;
}
