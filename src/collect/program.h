/* Another program, whose output is read as it comes. No shell is involved. */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct {
    const char *name; /* Outlives the call's argv. */
    GPid pid;
    FILE *output, *complaints;
} program;

typedef struct {
    const char *const *argv;
    char **environment; /* NULL passes on ours. */
    const char *input;  /* May be NULL. */
    size_t input_bytes;
    unsigned max_cpu_s; /* 0 sets no limit. */
} program_call;

/* After success, call program_finish(). */
MUST_USE bool program_start(program *p, program_call call, errbuf *err);
/* Waits for it. A failure quotes what it said last. */
MUST_USE bool program_finish(program *p, errbuf *err);
/* Both steps, for output of up to 1 GB. Release with g_string_free(). */
GString *program_run(program_call call, errbuf *err);
