#include "base/mapping.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* One fault maps its neighbours too, up to a whole page table. Pages left there would add up, tensor by tensor. */
enum { FAULT_REACH_BYTES = 2 << 20 };

static bool check_is_plain_file(const char *path, errbuf *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, "%s: %s", path, g_strerror(errno));
    return S_ISREG(status.st_mode) || error_set(err, "%s: not a plain file", path);
}

GBytes *mapping_open(const char *path, errbuf *err) {
    if (!check_is_plain_file(path, err))
        return NULL;
    g_autoptr(GError) fault = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &fault);
    if (!file) {
        error_format(err, false, "%s", fault->message);
        return NULL;
    }
    if (g_mapped_file_get_length(file) >= strlen(LFS_POINTER) &&
        !memcmp(g_mapped_file_get_contents(file), LFS_POINTER, strlen(LFS_POINTER))) {
        error_format(err, false, "%s: " LFS_POINTER_ADVICE, path);
        return NULL;
    }
    return g_mapped_file_get_bytes(file);
}

void mapping_release(GBytes *file, const void *first, size_t size_bytes) {
    size_t file_bytes;
    uintptr_t file_start = (uintptr_t)g_bytes_get_data(file, &file_bytes), mask = FAULT_REACH_BYTES - 1;
    uintptr_t start = MAX((uintptr_t)first & ~mask, file_start);
    uintptr_t end = MIN(((uintptr_t)first + size_bytes + mask) & ~mask, file_start + file_bytes);
    if (size_bytes)
        madvise((void *)start, end - start, MADV_DONTNEED);
}
