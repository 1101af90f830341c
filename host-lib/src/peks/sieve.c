/* The portable sieve, which is the reference for the vector kernels and the RTL. */
#include "peks/sieve.h"

#include "core/bytes.h"
#include "core/cpu.h"
#include "core/memory.h"

static uint32_t product_of(const ksi_sieve *sieve, const uint32_t *a, size_t trapdoor,
                           size_t probe) {
    const size_t n = sieve->params->n, at = probe * n / sieve->params->probes;
    const int16_t *reversed = sieve->reversed + trapdoor * n;
    uint32_t sum = 0;
    for (size_t i = 0; i <= at; i++) {
        sum += a[i] * (uint32_t)reversed[n - 1 - at + i];
    }
    for (size_t i = at + 1; i < n; i++) {
        sum -= a[i] * (uint32_t)reversed[i - at - 1];
    }
    return sum;
}

static size_t portable(const ksi_sieve *sieve, const ksi_sieve_job *job) {
    const ksi_peks_params *params = sieve->params;
    size_t probes = 0;
    for (size_t c = 0; c < job->ciphertext_count; c++) {
        const uint8_t *ciphertext = job->ciphertexts + c * ks_peks_ciphertext_bytes(params->id);
        const uint8_t *b = ciphertext + ksi_peks_a_bytes(params);
        uint32_t a[KSI_PEKS_MAX_N];
        ksi_unpack(a, ciphertext, params->n, params->a_bits);
        for (size_t i = 0; i < job->trapdoor_count; i++) {
            bool passed = true;
            for (size_t probe = 0; passed && probe < params->probes; probe++, probes++) {
                const uint32_t product = product_of(sieve, a, job->first_trapdoor + i, probe);
                passed = ksi_sieve_passes(b, probe, product, params->bound);
            }
            job->survivors[i] |= (uint8_t)(passed << c);
        }
    }
    return probes;
}

size_t ksi_sieve_run(const ksi_sieve *sieve, const ksi_sieve_job *job) {
    const ksi_sieve_trapdoor *trapdoors = sieve->trapdoors + job->first_trapdoor;
    size_t probes = 0;
    for (size_t first = 0, end = 0; first < job->trapdoor_count; first = end) {
        const bool overflows = trapdoors[first].overflows;
        while (end < job->trapdoor_count && trapdoors[end].overflows == overflows) {
            end++;
        }
        ksi_sieve_job part = *job;
        part.first_trapdoor += first;
        part.trapdoor_count = end - first;
        part.survivors += first;
        probes += (overflows ? portable : sieve->kernel->run)(sieve, &part);
    }
    return probes;
}

static size_t entries_bytes(const ksi_peks_params *params) {
    return 2 * ksi_peks_a_bytes(params);
}

ks_status ksi_sieve_init(ksi_sieve *sieve, const ksi_peks_params *params, size_t count) {
    static const ksi_sieve_kernel reference = {portable, NULL};
    *sieve = (ksi_sieve){
        .params = params,
        .kernel = KSI_CPU_PICK(&reference, &ksi_sieve_avx2, &ksi_sieve_avx512),
        .prefetch = ksi_cpu_prefetch(),
        .count = count,
        .reversed = ksi_allocate(count * params->n, sizeof *sieve->reversed),
        .entries = ksi_allocate(count, entries_bytes(params)),
        .trapdoors = ksi_allocate(count, sizeof *sieve->trapdoors),
    };
    const bool whole = sieve->reversed && sieve->entries && sieve->trapdoors;
    return whole ? KS_OK : KS_ERR_MEMORY;
}

/* Each entry is packed as the coefficient of A that splits into itself and its own low byte. */
static void lay_out_entries(ksi_sieve *sieve, size_t trapdoor, const int32_t *t) {
    const size_t n = sieve->params->n, size = entries_bytes(sieve->params);
    uint8_t packed[2 * 3 * KSI_PEKS_MAX_N + KSI_SIEVE_OVERREAD] = {0};
    for (size_t m = 1; m < 2 * n; m++) {
        const uint16_t entry = (uint16_t)(m <= n ? t[n - m] : -t[2 * n - m]);
        ksi_store32(packed + 3 * m, (entry ^ 0x8000U) | (uint32_t)entry << 16);
    }
    sieve->kernel->lay_out(sieve->entries + trapdoor * size, packed, 2 * n);
    ksi_wipe(packed, sizeof packed);
}

void ksi_sieve_set(ksi_sieve *sieve, size_t trapdoor, const int32_t *t) {
    const size_t n = sieve->params->n, spacing = n / sieve->params->probes;
    ksi_sieve_trapdoor *facts = &sieve->trapdoors[trapdoor];
    uint32_t sum = 0;
    for (size_t j = 0; j < n; j++) {
        sieve->reversed[trapdoor * n + n - 1 - j] = (int16_t)t[j];
        facts->overflows |= t[j] == INT16_MIN;
        sum -= (uint32_t)t[j];
    }
    for (size_t probe = 0, j = 0; probe < sieve->params->probes; probe++) {
        for (; j <= probe * spacing; j++) { /* these are added, and the rest subtracted */
            sum += 2 * (uint32_t)t[j];
        }
        facts->bias[probe] = sum << 15;
    }
    if (sieve->kernel->lay_out) {
        lay_out_entries(sieve, trapdoor, t);
    }
}

void ksi_sieve_clear(ksi_sieve *sieve) {
    if (!sieve->params) {
        return;
    }
    ksi_wipe_and_free(sieve->reversed, sieve->count * sieve->params->n * sizeof *sieve->reversed);
    ksi_wipe_and_free(sieve->entries, sieve->count * entries_bytes(sieve->params));
    ksi_wipe_and_free(sieve->trapdoors, sieve->count * sizeof *sieve->trapdoors);
}
