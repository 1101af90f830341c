#include "core/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/bytes.h"

/* Tasks keep polynomials on the stack, and some C libraries give a thread only 128 KiB. */
#define STACK_BYTES (2 << 20)

typedef struct {
    ksi_task task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_worker;
    _Atomic ks_status status;
} job;

static void *work(void *argument) {
    job *shared = argument;
    const unsigned worker = shared->next_worker++;
    while (shared->status == KS_OK) {
        const size_t index = shared->next_index++;
        if (index >= shared->count) {
            break;
        }
        const ks_status status = shared->task(shared->context, index, worker);
        if (status != KS_OK) {
            shared->status = status;
        }
    }
    return NULL;
}

ks_status ksi_parallel_for(unsigned threads, size_t count, ksi_task task, void *context) {
    job shared = {.task = task, .context = context, .count = count};
    const size_t wanted = ksi_min(threads, count);
    pthread_t *others = wanted > 1 ? calloc(wanted - 1, sizeof *others) : NULL;

    /* A thread that cannot start is no error: the rest take its share. */
    size_t started = 0;
    pthread_attr_t attributes;
    if (others && pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        while (started + 1 < wanted &&
               !pthread_create(&others[started], &attributes, work, &shared)) {
            started++;
        }
        pthread_attr_destroy(&attributes);
    }
    work(&shared);
    while (started) {
        pthread_join(others[--started], NULL);
    }
    free(others);
    return shared.status;
}

unsigned ksi_processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}
