/* What the three programs share: option parsing, --help, --version, -q and -v, and the exit status. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *program;   /* "correlate" */
    const char *arguments; /* "[TABLE]" */
    const char *summary;   /* Opens --help: one sentence, then examples. */
    const char *details;   /* Closes --help; may be NULL. */
    /* Take every value as G_OPTION_ARG_FILENAME or _FILENAME_ARRAY, and read it with the functions below:
     * GLib's other kinds depend on the locale or read 010 as 8. */
    const GOptionEntry *options;
} command;

/* Stores the options and returns the other arguments, for g_strfreev(). Exits after --help and --version. */
char **command_parse(const command *cmd, char **argv, errbuf *err);

/* Each leaves *value alone when text is NULL, and names the option when text is wrong. */
MUST_USE bool command_integer(const char *option, const char *text, int64_t min, int64_t max, int64_t *value,
                              errbuf *err);
/* choices ends with NULL; *value becomes an index into it. */
MUST_USE bool command_choice(const char *option, const char *text, const char *const *choices, int *value, errbuf *err);

/* Prints err unless ok, checks that stdout was written, and returns the exit status. */
int command_finish(bool ok, errbuf *err);
