/* What a record says of its document: the text, the date and the group. Messages leave the place to the caller. */
#pragma once

#include <jansson.h>

#include "corpus/corpus.h"
#include "corpus/period.h"

/* Points doc at the text, which may be empty, and fills in the stated counts. name may be NULL. */
MUST_USE bool fields_text(json_t *record, const char *name, document *doc, errbuf *err);
/* record is NULL for a text file, here and below. A date that lies partly within the period is an error. */
MUST_USE bool fields_date_within(json_t *record, period wanted, bool *is_within, errbuf *err);
/* name is a field, or "month". Release with g_free(). */
char *fields_group(json_t *record, const char *name, errbuf *err);
