#include "driver/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const char *ksi_read_line(char *text, size_t size, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;
    if (file >= 0) {
        length = read(file, text, size - 1);
        close(file);
    }
    text[length > 0 ? length : 0] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

ks_status ksi_list_folder(ksi_listing *listing, const char *path) {
    *listing = (ksi_listing){0};
    int count = scandir(path, &listing->entries, is_visible, by_name);
    if (count < 0) {
        return errno == ENOMEM ? KS_ERR_MEMORY : KS_OK;
    }
    listing->count = (size_t)count;
    return KS_OK;
}

const char *ksi_listing_name(const ksi_listing *listing, size_t index) {
    return listing->entries[index]->d_name;
}

void ksi_listing_free(ksi_listing *listing) {
    for (size_t i = 0; i < listing->count; i++) {
        free(listing->entries[i]);
    }
    free((void *)listing->entries);
}

uint64_t ksi_milliseconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
