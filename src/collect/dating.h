/* A document's date: a day, or a month or a year where no more is known. */
#pragma once

#include <stdbool.h>

#include "table/date.h"

typedef struct {
    double first_day, last_day; /* Both 0 when it is unknown. */
} dating;

/* As feeds and pages write it, in ISO 8601 or RFC 822; the time and its zone are ignored. Accepts NULL. */
dating dating_parse(const char *text);
/* The last day that a path or an address spells out, as in news/2026/10/21/ or 2026-10-21-title.md. */
dating dating_in_name(const char *name);
/* The earlier, or whichever is known. */
dating dating_earlier(dating a, dating b);
/* Writes YYYY[-MM[-DD]] and returns out, or NULL if it is unknown. */
const char *dating_text(char out[DATE_TEXT_SIZE], dating d);

static inline bool dating_is_known(dating d) {
    return d.last_day > 0;
}
