/* The units of sizes and counts, in a cell or in a header. */
#pragma once

#include "table/number.h"

typedef struct {
    const char *symbol, *word; /* The word may be NULL, and may take an s. */
    number_kind kind;
    double times, over; /* Kept apart, so that 808 MB is exactly what 0.808 reads as. */
} unit;

extern const unit unit_none;

/* Ignores case. NULL if no unit of that kind has the name. */
const unit *unit_find(const char *name, number_kind kind);
/* Whether name is a unit of any kind, or empty. */
bool unit_is_known(const char *name);
/* The unit in "Size (MB)", "sizeMB" or "size in megabytes", else &unit_none. */
const unit *unit_of_header(const char *header, number_kind kind);
