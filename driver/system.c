#include "driver/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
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

static bool append(ksi_listing *listing, const char *name) {
    char **names = (char **)reallocarray((void *)listing->names, listing->count + 1, sizeof *names);
    if (!names) {
        return false;
    }
    listing->names = names;
    names[listing->count] = strdup(name);
    return names[listing->count++] != NULL;
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Not scandir(), which umockdev cannot redirect to a mock sysfs. */
ks_status ksi_list_folder(ksi_listing *listing, const char *path) {
    *listing = (ksi_listing){0};
    DIR *folder = opendir(path);
    if (!folder) {
        return errno == ENOMEM ? KS_ERR_MEMORY : KS_OK;
    }
    bool whole = true;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream */
    for (const struct dirent *entry; whole && (entry = readdir(folder));) {
        whole = entry->d_name[0] == '.' || append(listing, entry->d_name);
    }
    closedir(folder);
    if (!whole) {
        ksi_listing_free(listing);
        return KS_ERR_MEMORY;
    }
    if (listing->count) {
        qsort((void *)listing->names, listing->count, sizeof *listing->names, by_name);
    }
    return KS_OK;
}

const char *ksi_listing_name(const ksi_listing *listing, size_t index) {
    return listing->names[index];
}

void ksi_listing_free(ksi_listing *listing) {
    for (size_t i = 0; i < listing->count; i++) {
        free(listing->names[i]);
    }
    free((void *)listing->names);
    *listing = (ksi_listing){0};
}

uint64_t ksi_milliseconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
