/* Nameless files in $TMPDIR. */
#pragma once

#include <stdio.h>

#include "corpus/walk.h"

static inline bool scratch_fail(errbuf *err) {
    return error_set(err, "cannot write to %s; TMPDIR can name another disk", g_get_tmp_dir());
}

static inline FILE *scratch_open(errbuf *err) {
    int fd = corpus_open_scratch();
    return fd >= 0 || scratch_fail(err) ? fdopen(fd, "w+b") : NULL;
}
