#ifndef KSI_CORE_PARALLEL_H
#define KSI_CORE_PARALLEL_H

#include <keysieve/base.h>

/* `worker` is below the thread count, and no two running tasks share it: use it to find scratch. */
typedef ks_status (*ksi_task)(void *context, size_t index, unsigned worker);

/* Runs the task for each index below `count` on up to `threads` threads, the caller's among them.
 * After a failure no new task starts, and that status is returned. */
KS_CHECKED ks_status ksi_parallel_for(unsigned threads, size_t count, ksi_task task, void *context);

/* The processors that this process may use; at least 1. */
unsigned ksi_processor_count(void);

#endif
