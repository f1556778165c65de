/* Checks one JSON value and builds only the fields that are asked for. Jansson can do neither: it builds all, at up to
 * 250 bytes an item, and it refuses half a surrogate pair, which Python writes and which here becomes U+FFFD. Like
 * json_parse(), this takes NaN and Infinity, and numbers are as json_from_integer() makes them. Strings are not checked
 * for UTF-8. */
#pragma once

#include "corpus/records.h"

typedef struct {
    record_maker *record; /* Says what is wanted, and gets the names of the value's fields. */
    GString *scratch;
    const char *at, *end; /* at is left after the value, or at the fault. */
    const char *fault;
    size_t n_lines, n_values;
} json_picker;

/* Reads the value that the bytes begin with. out may be NULL, to pass over it. Release *out with json_decref(). */
MUST_USE bool json_pick(json_picker *p, const char *bytes, size_t n_bytes, json_t **out);
