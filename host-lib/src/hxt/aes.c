#include "hxt/aes.h"

#include "core/bytes.h"
#include "core/cpu.h"

/* FIPS 197, section 5.2, with little-endian words. */
void ksi_aes_init(ksi_aes *aes, const uint8_t key[KSI_AES_KEY_BYTES]) {
    uint32_t (*const sub_word)(uint32_t) =
        KSI_CPU_PICK2(ksi_aes_sub_word_portable, ksi_aes_sub_word_aesni);
    uint8_t *schedule = (uint8_t *)aes->round_keys;
    memcpy(schedule, key, KSI_AES_KEY_BYTES);
    uint32_t word = ksi_load32(key + KSI_AES_KEY_BYTES - 4), round_constant = 1;
    for (size_t at = KSI_AES_KEY_BYTES; at < (KSI_AES_ROUNDS + 1) * KSI_AES_BLOCK_BYTES; at += 4) {
        if (at % KSI_AES_KEY_BYTES == 0) {
            word = sub_word(word >> 8 | word << 24) ^ round_constant;
            round_constant <<= 1;
        } else if (at % KSI_AES_BLOCK_BYTES == 0) {
            word = sub_word(word);
        }
        word ^= ksi_load32(schedule + at - KSI_AES_KEY_BYTES);
        ksi_store32(schedule + at, word);
    }
    aes->encrypt = KSI_CPU_PICK2(ksi_aes_encrypt_portable, ksi_aes_encrypt_aesni);
    if (aes->encrypt == ksi_aes_encrypt_portable) {
        ksi_aes_slice_keys(aes);
    }
}

void ksi_aes_encrypt(const ksi_aes *aes, uint8_t *blocks, size_t count) {
    aes->encrypt(aes, blocks, count);
}

void ksi_aes_prf(const ksi_aes *aes, uint8_t *out, uint64_t input, size_t blocks) {
    for (size_t j = 0; j < blocks; j++) {
        ksi_store64(out + j * KSI_AES_BLOCK_BYTES, input);
        ksi_store64(out + j * KSI_AES_BLOCK_BYTES + 8, j);
    }
    ksi_aes_encrypt(aes, out, blocks);
}
