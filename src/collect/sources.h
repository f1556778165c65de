/* Each kind of source adds its documents to the pile. What it added before it failed stays there. */
#pragma once

#include "collect/pile.h"

/* Anything that a dataset can be. A file that cannot be read is warned of, and fails the source only at its end. */
MUST_USE bool source_read_files(pile *p, const char *path, errbuf *err);
MUST_USE bool source_read_git(pile *p, const char *path, errbuf *err);
/* A feed, or else one page. */
MUST_USE bool source_read_address(pile *p, const char *url, errbuf *err);
MUST_USE bool source_read_wikipedia(pile *p, const char *language, errbuf *err);

/* The address without a password or a fragment, and without its query unless keeps_query. Release with g_free(). */
char *source_public_address(const char *url, bool keeps_query);
