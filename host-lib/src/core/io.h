/* Whole reads and writes at an offset. After KS_ERR_IO, errno says why. */
#ifndef KSI_CORE_IO_H
#define KSI_CORE_IO_H

#include <keysieve/base.h>

/* How much to move at a time: it stays in the second-level cache. */
#define KSI_IO_BYTES (256 << 10)

/* KS_ERR_TRUNCATED if the file ends first. */
KS_CHECKED ks_status ksi_read_at(int fd, uint8_t *out, size_t size, uint64_t offset);
KS_CHECKED ks_status ksi_write_at(int fd, const uint8_t *in, size_t size, uint64_t offset);
KS_CHECKED ks_status ksi_copy_at(int to, uint64_t to_offset, int from, uint64_t from_offset,
                                 uint64_t size);

#endif
