/* Files mapped into memory, whose pages can be given back. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

#define LFS_POINTER "version https://git-lfs"
#define LFS_POINTER_ADVICE "a Git LFS pointer, not the file itself; run `git lfs pull` in its folder"

/* Refuses what is not a plain file, and a Git LFS pointer. Release with g_bytes_unref(). */
GBytes *mapping_open(const char *path, errbuf *err);
/* Drops the pages of this part of a file from mapping_open(), and those that the kernel mapped around it. Reading
 * them again maps them again. Safe on any thread. */
void mapping_release(GBytes *file, const void *first, size_t size_bytes);

/* From now on a mapped file that is cut short, or cannot be read, gives zeros in place of ending the process. Whoever
 * asks for that must check mapping_has_lost_pages() before believing what was read. */
void mapping_survive_lost_pages(void);
/* Whether that has happened to a mapping of this file that is still open. */
bool mapping_has_lost_pages(const struct stat *file);
