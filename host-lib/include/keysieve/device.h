/* Where the work runs. Every call that takes a ks_device accepts NULL for one CPU thread, and
 * gives the same bytes on every device. Threads may share a device. */
#ifndef KEYSIEVE_DEVICE_H
#define KEYSIEVE_DEVICE_H

#include <keysieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_MAX_THREADS 1024

typedef struct ks_device ks_device;

/* `name` is "cpu", "sim" (the RTL under Verilator), "usb", "pcie" or "auto". A named device never
 * falls back to another, and "auto" never picks "sim". `threads` is for work on the CPU: 0 means
 * one for each processor that the process may use. */
KS_CHECKED ks_status ks_device_open(ks_device **device, const char *name, unsigned threads);
void ks_device_close(ks_device *device);

/* What was opened; never "auto". */
const char *ks_device_name(const ks_device *device);
unsigned ks_device_threads(const ks_device *device);

/* The CPU kernels in use: "portable", "avx2" or "avx512". The environment variable KEYSIEVE_CPU,
 * read once, overrides the choice; ks_device_open fails if it names kernels that cannot run. */
const char *ks_cpu_kernels(void);

#ifdef __cplusplus
}
#endif
#endif
