/* A scan goes in waves. Each wave is cut into pieces that threads or a card test, and its matches
 * are delivered in order before the next begins, so memory stays bounded. */
#include "peks/scan.h"

#include <stdlib.h>
#include <string.h>

#include "core/bytes.h"
#include "core/io.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "driver/card_array.h"
#include "peks/scan_card.h"
#include "peks/tester.h"

#define FILE_PIECE_BYTES (128 << 10) /* still in the second-level cache after the read */
#define MEMORY_PIECE_BYTES (1 << 20) /* long enough for prefetching to pay */
#define PIECE_TESTS 16384            /* a millisecond or so, for threads to finish together */
#define WAVE_PIECES 512
#define WAVE_TESTS (1 << 20) /* for each thread; bounds the matches held */
#define PCIE_WAVE_BATCHES 16 /* for each card, which idles as a wave starts */
#define PCIE_WAVE_TESTS (1 << 24)

typedef struct {
    size_t range;
    uint64_t first; /* within the range */
    size_t count;
    size_t place; /* ciphertexts before it in the wave */
} piece;

typedef struct {
    uint8_t *buffer;
    ksi_matches matches;
    ks_peks_stats stats;
} worker_state;

typedef struct {
    const ksi_peks_scan_request *request;
    const ksi_peks_params *params;
    size_t ciphertext_bytes, trapdoor_count;
    ksi_card_array cards;
    size_t batch;       /* with cards: the ciphertexts that one is given at a time */
    ksi_tester *tester; /* without cards */
    size_t wave_limit;  /* in ciphertexts */
    unsigned threads;
    worker_state *workers;

    size_t next_range;
    uint64_t next_first;
    uint64_t scanned; /* before this wave */
    piece *pieces;
    size_t piece_count, wave_count;
} scan;

static void plan_wave(scan *s) {
    const size_t trapdoors = s->trapdoor_count ? s->trapdoor_count : 1;
    s->piece_count = s->wave_count = 0;
    while (s->next_range < s->request->range_count && s->wave_count < s->wave_limit &&
           s->piece_count < (size_t)WAVE_PIECES * s->threads) {
        const ks_peks_range *range = &s->request->ranges[s->next_range];
        if (s->next_first == range->count) {
            s->next_range++;
            s->next_first = 0;
            continue;
        }
        size_t count = (range->data ? MEMORY_PIECE_BYTES : FILE_PIECE_BYTES) / s->ciphertext_bytes;
        count = ksi_min(count, PIECE_TESTS / trapdoors + KSI_SIEVE_MAX_CIPHERTEXTS);
        count = s->batch ? s->batch - s->wave_count % s->batch
                         : count - count % KSI_SIEVE_MAX_CIPHERTEXTS; /* whole tiles */
        count = ksi_min(count, s->wave_limit - s->wave_count);
        count = ksi_min(count, range->count - s->next_first);
        s->pieces[s->piece_count++] = (piece){s->next_range, s->next_first, count, s->wave_count};
        s->next_first += count;
        s->wave_count += count;
    }
}

/* Points `data` at the piece's ciphertexts, which are read into `buffer` if they are in a file.
 * Files are read, not mapped: one that shrinks meanwhile is then an error and not a signal. */
static ks_status fetch(const scan *s, const piece *p, uint8_t *buffer, const uint8_t **data) {
    const ks_peks_range *range = &s->request->ranges[p->range];
    const uint64_t skipped = p->first * s->ciphertext_bytes;
    *data = range->data ? range->data + skipped : buffer;
    return range->data ? KS_OK
                       : ksi_read_at(range->fd, buffer, p->count * s->ciphertext_bytes,
                                     range->offset + skipped);
}

static void observe(const scan *s, const piece *p, const uint8_t *data) {
    if (s->request->observe) {
        s->request->observe(s->request->context, p->range, p->first, data, p->count);
    }
}

static ks_status test_piece(void *context, size_t index, unsigned worker) {
    const scan *s = context;
    const piece *p = &s->pieces[index];
    worker_state *mine = &s->workers[worker];
    const uint8_t *data;
    ks_status status = fetch(s, p, mine->buffer, &data);
    if (status == KS_OK) {
        status = ksi_tester_run(s->tester, data, p->count, s->scanned + p->place, &mine->matches,
                                &mine->stats);
        observe(s, p, data);
    }
    return status;
}

/* No piece crosses a multiple of the batch. Those of one batch are gathered, unless there is one.
 */
static ks_status test_batch(void *context, size_t index, unsigned worker) {
    const scan *s = context;
    worker_state *mine = &s->workers[worker];
    const size_t start = index * s->batch;
    const size_t count = ksi_min(s->batch, s->wave_count - start);
    const uint8_t *batch = mine->buffer;
    for (const piece *p = s->pieces; p < s->pieces + s->piece_count; p++) {
        if (p->place / s->batch != index) {
            continue;
        }
        uint8_t *place = mine->buffer + (p->place - start) * s->ciphertext_bytes;
        const uint8_t *data;
        const ks_status status = fetch(s, p, place, &data);
        if (status != KS_OK) {
            return status;
        }
        if (p->count == count) {
            batch = data;
        } else if (data != place) {
            memcpy(place, data, p->count * s->ciphertext_bytes);
        }
        observe(s, p, data);
    }
    return ksi_peks_card_scan(s->cards.cards[worker % s->cards.count], s->params,
                              s->request->trapdoors, s->trapdoor_count,
                              s->request->flags & KS_PEKS_EXACT, batch, count, s->scanned + start,
                              &mine->matches, &mine->stats);
}

static ks_status test_wave(scan *s) {
    return s->batch
               ? ksi_parallel_for(s->threads, (s->wave_count - 1) / s->batch + 1, test_batch, s)
               : ksi_parallel_for(s->threads, s->piece_count, test_piece, s);
}

static ks_status deliver(scan *s) {
    ksi_matches *all = &s->workers->matches;
    for (worker_state *other = s->workers + 1; other < s->workers + s->threads; other++) {
        while (other->matches.count) {
            if (ksi_matches_add(all, &other->matches.items[--other->matches.count]) != KS_OK) {
                return KS_ERR_MEMORY;
            }
        }
    }
    ksi_matches_sort(all);
    s->scanned += s->wave_count;
    const int stop = s->request->sink(s->request->context, all->items, all->count, s->scanned);
    all->count = 0;
    return stop ? KS_ERR_CANCELLED : KS_OK;
}

static ks_status check_request(const ksi_peks_scan_request *request) {
    if (!request->sink || (request->flags & ~KS_PEKS_EXACT) ||
        (!request->ranges && request->range_count)) {
        return KS_ERR_ARGUMENT;
    }
    const size_t each = ks_peks_trapdoor_bytes(request->set);
    if (!each) {
        return KS_ERR_SET;
    }
    const size_t count = request->trapdoors_size / each;
    if (!ksi_holds(request->trapdoors, request->trapdoors_size, count, each)) {
        return KS_ERR_LENGTH;
    }
    for (size_t i = 0; i < request->range_count; i++) {
        const ks_peks_range *range = &request->ranges[i];
        const uint64_t start = range->data ? 0 : range->offset;
        if (start > INT64_MAX ||
            range->count > (INT64_MAX - start) / ks_peks_ciphertext_bytes(request->set)) {
            return KS_ERR_LENGTH;
        }
    }
    return count > KS_PEKS_MAX_TRAPDOORS ? KS_ERR_LIMIT : KS_OK;
}

/* Cards take batches as they fall free. A fast one has two threads, if the device allows that many,
 * so that one reads while the other feeds it. */
static ks_status share_out(scan *s) {
    const ksi_peks_scan_request *request = s->request;
    double total = 0;
    for (size_t i = 0; i < request->range_count; i++) {
        total += (double)request->ranges[i].count;
    }
    const ks_status status =
        ksi_device_search_cards(request->device, request->set, s->trapdoor_count, total,
                                request->flags & KS_PEKS_EXACT, &s->cards);
    const size_t cards = s->cards.count;
    s->threads = ks_device_threads(request->device);
    if (!cards) {
        s->wave_limit = WAVE_TESTS / (s->trapdoor_count ? s->trapdoor_count : 1) * s->threads;
        return status;
    }
    const bool fast = strcmp(ksi_card_link_kind(s->cards.cards[0]), "pcie") == 0;
    s->threads = (unsigned)(fast && s->threads >= 2 * cards ? 2 * cards : cards);
    s->batch = ksi_peks_card_batch(s->trapdoor_count);
    if (total < (double)(s->batch * cards)) {
        s->batch = total > 0 ? ((size_t)total - 1) / cards + 1 : 1;
    }
    const size_t batches =
        ksi_min(PCIE_WAVE_BATCHES, PCIE_WAVE_TESTS / s->trapdoor_count / s->batch);
    s->wave_limit = cards * s->batch * (fast ? batches : 1);
    return KS_OK;
}

static ks_status prepare(scan *s) {
    s->pieces = ksi_allocate((size_t)WAVE_PIECES * s->threads, sizeof *s->pieces);
    s->workers = ksi_allocate(s->threads, sizeof *s->workers);
    if (!s->pieces || !s->workers) {
        return KS_ERR_MEMORY;
    }
    const size_t bytes = s->batch ? (s->batch + 1) / 2 * 2 * s->ciphertext_bytes : FILE_PIECE_BYTES;
    for (unsigned i = 0; i < s->threads; i++) {
        s->workers[i].buffer =
            aligned_alloc(KSI_CACHE_LINE, bytes); /* two ciphertexts fill lines */
        if (!s->workers[i].buffer) {
            return KS_ERR_MEMORY;
        }
    }
    return s->batch ? KS_OK
                    : ksi_tester_new(&s->tester, s->params, s->request->trapdoors,
                                     s->trapdoor_count, s->request->flags & KS_PEKS_EXACT);
}

static ks_peks_stats finish(scan *s) {
    ks_peks_stats total = {.tests = s->scanned * s->trapdoor_count};
    for (unsigned i = 0; s->workers && i < s->threads; i++) {
        worker_state *worker = &s->workers[i];
        total.probes += worker->stats.probes;
        total.confirms += worker->stats.confirms;
        total.cycles += worker->stats.cycles;
        ksi_matches_free(&worker->matches);
        free(worker->buffer);
    }
    for (size_t i = 0; total.cycles && i < s->cards.count; i++) {
        total.lanes += ksi_card_identity_of(s->cards.cards[i])->lanes;
    }
    ksi_tester_free(s->tester);
    free(s->workers);
    free(s->pieces);
    return total;
}

ks_status ksi_peks_scan(const ksi_peks_scan_request *request, ks_peks_stats *stats) {
    ks_status status = check_request(request);
    if (status != KS_OK) {
        return status;
    }
    scan s = {
        .request = request,
        .params = ksi_peks_params_of(request->set),
        .ciphertext_bytes = ks_peks_ciphertext_bytes(request->set),
        .trapdoor_count = request->trapdoors_size / ks_peks_trapdoor_bytes(request->set),
    };
    status = share_out(&s);
    if (status == KS_OK) {
        status = prepare(&s);
    }
    while (status == KS_OK) {
        plan_wave(&s);
        if (!s.wave_count) {
            break;
        }
        status = test_wave(&s);
        if (status == KS_OK) {
            status = deliver(&s);
        }
    }
    const ks_peks_stats total = finish(&s);
    if (stats) {
        *stats = total;
    }
    return status;
}

ks_status ks_peks_test(ks_device *device, ks_peks_set set, const uint8_t *trapdoors,
                       size_t trapdoors_size, const ks_peks_range *ranges, size_t range_count,
                       unsigned flags, ks_peks_sink sink, void *context, ks_peks_stats *stats) {
    const ksi_peks_scan_request request = {device,      set,   trapdoors, trapdoors_size, ranges,
                                           range_count, flags, sink,      NULL,           context};
    return ksi_peks_scan(&request, stats);
}
