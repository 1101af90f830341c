/* Preloaded in the guest. Once armed, it fails one chosen system call of the driver's, and holds
 * the others to the rules of a kernel with 64 KiB pages. Until then it changes nothing. */
#include <errno.h>
#include <fcntl.h>
#include <linux/vfio.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGE_PAGE 65536

/* Counts down to the call that fails. */
int calls_until_failure;

static bool refused(uint64_t addresses_and_sizes) {
    if (calls_until_failure == 0) {
        return false;
    }
    if (--calls_until_failure == 0) {
        errno = EIO;
        return true;
    }
    errno = EINVAL;
    return addresses_and_sizes % LARGE_PAGE != 0;
}

int open64(const char *file, int oflag, ...) {
    bool is_device = (oflag & O_ACCMODE) == O_RDWR;
    return is_device && refused(0) ? -1 : (int)syscall(SYS_openat, AT_FDCWD, file, oflag, 0600);
}

int ioctl(int fd, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    const struct vfio_iommu_type1_dma_map *map = va_arg(arguments, void *);
    va_end(arguments);
    uint64_t bits = request == VFIO_IOMMU_MAP_DMA ? map->vaddr | map->iova | map->size : 0;
    return refused(bits) ? -1 : (int)syscall(SYS_ioctl, fd, request, map);
}

void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset) {
    long mapped = refused(len | (uint64_t)offset)
                      ? -1
                      : syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
    return (void *)mapped; // NOLINT(performance-no-int-to-ptr)
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    return refused(0) ? -1 : syscall(SYS_pread64, fd, buf, nbytes, offset);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    return refused(0) ? -1 : syscall(SYS_pwrite64, fd, buf, n, offset);
}
