/* A year, a month or a day, as its first and last days. */
#pragma once

#include <stdbool.h>

typedef struct {
    int first, last; /* YYYYMMDD */
} period;

/* Reads YYYY, YYYY-MM or YYYY-MM-DD, with - / or . between the parts. A time after the day is passed over. */
bool period_parse(const char *text, period *p);
