/* The little that links need of Linux: sysfs and a clock. */
#ifndef KSI_DRIVER_SYSTEM_H
#define KSI_DRIVER_SYSTEM_H

#include <keysieve/base.h>

/* The start of a small file's first line, or "" if it cannot be read. Returns `text`. */
const char *ksi_read_line(char *text, size_t size, const char *path);

typedef struct ksi_listing {
    char **names;
    size_t count;
} ksi_listing;

/* The names in a folder, in order, but for hidden ones. One that cannot be read is empty. */
KS_CHECKED ks_status ksi_list_folder(ksi_listing *listing, const char *path);
const char *ksi_listing_name(const ksi_listing *listing, size_t index);
void ksi_listing_free(ksi_listing *listing);

/* For deadlines: it never steps back. */
uint64_t ksi_milliseconds(void);

#endif
