#include "core/io.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/bytes.h"

ks_status ksi_read_at(int fd, uint8_t *out, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(fd, out + done, size - done, (off_t)(offset + done));
        if (got > 0) {
            done += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            return got ? KS_ERR_IO : KS_ERR_TRUNCATED;
        }
    }
    return KS_OK;
}

ks_status ksi_write_at(int fd, const uint8_t *in, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t put = pwrite(fd, in + done, size - done, (off_t)(offset + done));
        if (put > 0) {
            done += (size_t)put;
        } else if (put == 0 || errno != EINTR) {
            return KS_ERR_IO;
        }
    }
    return KS_OK;
}

ks_status ksi_copy_at(int to, uint64_t to_offset, int from, uint64_t from_offset, uint64_t size) {
    uint8_t *buffer = malloc(KSI_IO_BYTES);
    ks_status status = buffer ? KS_OK : KS_ERR_MEMORY;
    for (uint64_t done = 0; status == KS_OK && done < size; done += KSI_IO_BYTES) {
        const size_t piece = ksi_min(KSI_IO_BYTES, size - done);
        status = ksi_read_at(from, buffer, piece, from_offset + done);
        if (status == KS_OK) {
            status = ksi_write_at(to, buffer, piece, to_offset + done);
        }
    }
    free(buffer);
    return status;
}
