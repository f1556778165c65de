/* A table's bytes as UTF-8 text. */
#pragma once

#include "base/error.h"

/* Each returns text with no byte-order mark and no NUL inside, or NULL. Release with g_free().
 * A file read here is an input, which no output may replace. */
char *decode_file(const char *path, errbuf *err);
char *decode_bytes(const void *bytes, size_t size_bytes, errbuf *err);
/* The encoding that ICU takes the bytes for, if it is that confident, in percent, or NULL. Release with g_free(). */
char *decode_guess(const char *bytes, size_t size_bytes, int least_confidence);
