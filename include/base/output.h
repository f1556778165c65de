/* Output files that are replaced whole or not at all, even when a signal ends the run. */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct output output;

/* Says that this run reads path, which no output may then replace; "-" is whatever standard input comes from.
 * If reads_inside, nothing may be put anywhere in that folder either, but under a hidden name. Any thread may call. */
void output_protect(const char *path, bool reads_inside);
/* Fails if writing to path would harm an input. Opening and committing check this themselves. */
MUST_USE bool output_check(const char *path, errbuf *err);

/* "-" is standard output; a device or a pipe is written directly. Release with output_commit() or output_discard(). */
output *output_open(const char *path, errbuf *err);
FILE *output_stream(output *out);
/* Checks every write, moves the file into place, and releases out either way. */
MUST_USE bool output_commit(output *out, errbuf *err);
/* Leaves the old file as it was. Accepts NULL. */
void output_discard(output *out);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(output, output_discard)

/* All three steps, for bytes that are already in memory. */
MUST_USE bool output_write(const char *path, const void *bytes, size_t size_bytes, errbuf *err);
