/* Tells whether a model's files have changed, without reading them. */
#pragma once

#include "base/digest.h"

typedef struct {
    digest stamp;       /* Of each file's name, inode, size, mtime and ctime; zero if there are none. */
    int64_t changed_us; /* When the last of them changed. */
} model_files_state;

/* path is a folder, or a file, which stands for all parts of a split GGUF. */
model_files_state model_files_look(const char *path);
/* The same before reading them. It waits out the tick of the file system's clock in which they last changed, since a
 * further change within that tick would not show. */
model_files_state model_files_settle(const char *path);
