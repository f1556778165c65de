/* Dates as people type them, as GDate's Julian day numbers. */
#pragma once

#include "table/table.h"

enum { DATE_TEXT_SIZE = 16 };

/* Returns a day for each row, or NaN where the cell is blank or column is TABLE_NO_COLUMN. The rest of the column
 * settles whether 03/04/2025 is in March. Returns NULL and names the cell on failure. Release with g_free(). */
double *date_column(const table *t, int column, errbuf *err);

/* Reads one date of any year, or a count of seconds or their fractions since 1970, as from a command line or a record.
 * A year or a month alone spans several days. */
MUST_USE bool date_parse(const char *text, double *first_day, double *last_day, errbuf *err);

/* NaN unless the date exists. */
double date_day(int year, int month, int day);
GDate date_calendar(double day);
/* Writes YYYY-MM-DD and returns out, or NULL for NaN. */
const char *date_text(char out[DATE_TEXT_SIZE], double day);
