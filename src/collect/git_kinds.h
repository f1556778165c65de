/* Which files of a repository its authors did not write. */
#pragma once

#include "collect/pile.h"

enum { GIT_MAX_FILE_BYTES = 1000 * 1000 };

/* FATE_VENDORED, FATE_GENERATED or FATE_KEPT. */
fate git_kind_of_path(const char *path);
/* FATE_NOT_TEXT, FATE_GENERATED or FATE_KEPT. bytes is NULL for a file that is larger than anyone writes. */
fate git_kind_of_content(const char *path, const char *bytes, size_t size_bytes);
