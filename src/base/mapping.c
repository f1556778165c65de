#include "base/mapping.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* One fault maps its neighbours too, up to a whole page table. Pages left there would add up, tensor by tensor. */
enum { FAULT_REACH_BYTES = 2 << 20 };

/* A signal handler walks the list, so regions are used again and never freed. */
typedef struct region {
    struct region *next;
    atomic_bool is_taken, has_lost_pages;
    _Atomic uintptr_t start, end;
    _Atomic uint64_t inode;
    GMappedFile *file;
} region;

static region *_Atomic regions;
static struct sigaction earlier_action;
static uintptr_t page_bytes;

static region *claim_region(void) {
    for (region *r = regions; r; r = r->next)
        if (!atomic_exchange(&r->is_taken, true))
            return r;
    region *r = g_new0(region, 1);
    r->is_taken = true;
    while (!atomic_compare_exchange_weak(&regions, &r->next, r))
        continue;
    return r;
}

static void close_region(void *data) {
    region *r = data;
    r->end = 0;
    r->has_lost_pages = false;
    g_mapped_file_unref(r->file);
    r->is_taken = false;
}

static void replace_lost_pages(int signal_number, siginfo_t *fault, G_GNUC_UNUSED void *context) {
    uintptr_t page = (uintptr_t)fault->si_addr / page_bytes * page_bytes;
    for (region *r = regions; r; r = r->next) {
        if (page >= r->end || page < r->start)
            continue;
        r->has_lost_pages = true;
        if (mmap((void *)page, r->end - page, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            return;
    }
    sigaction(signal_number, &earlier_action, NULL);
    raise(signal_number);
}

void mapping_survive_lost_pages(void) {
    static atomic_bool is_set;
    if (atomic_exchange(&is_set, true))
        return;
    page_bytes = sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_lost_pages, .sa_flags = SA_SIGINFO}, &earlier_action);
}

bool mapping_has_lost_pages(const struct stat *file) {
    for (const region *r = regions; r; r = r->next)
        if (r->has_lost_pages && r->inode == file->st_ino)
            return true;
    return false;
}

static bool check_is_plain_file(const char *path, struct stat *status, errbuf *err) {
    if (stat(path, status) != 0)
        return error_set(err, "%s: %s", path, g_strerror(errno));
    return S_ISREG(status->st_mode) || error_set(err, "%s: not a plain file", path);
}

GBytes *mapping_open(const char *path, errbuf *err) {
    struct stat status;
    if (!check_is_plain_file(path, &status, err))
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
    region *r = claim_region();
    r->file = g_steal_pointer(&file);
    r->inode = status.st_ino;
    r->start = (uintptr_t)g_mapped_file_get_contents(r->file);
    r->end = r->start + g_mapped_file_get_length(r->file);
    return g_bytes_new_with_free_func((void *)r->start, r->end - r->start, close_region, r);
}

void mapping_release(GBytes *file, const void *first, size_t size_bytes) {
    size_t file_bytes;
    uintptr_t file_start = (uintptr_t)g_bytes_get_data(file, &file_bytes), mask = FAULT_REACH_BYTES - 1;
    uintptr_t start = MAX((uintptr_t)first & ~mask, file_start);
    uintptr_t end = MIN(((uintptr_t)first + size_bytes + mask) & ~mask, file_start + file_bytes);
    if (size_bytes)
        madvise((void *)start, end - start, MADV_DONTNEED);
}
