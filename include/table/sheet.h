/* Rows of results, printed in any of five formats. Users' text stays text in each of them. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

typedef enum {
    SHEET_TABLE,
    SHEET_CSV,
    SHEET_JSONL,
    SHEET_MARKDOWN,
    SHEET_LATEX /* A tabular for booktabs. */
} sheet_format;
extern const char *const sheet_format_names[]; /* In that order, then NULL. */

typedef struct sheet sheet;

/* headers ends with NULL and is copied. csv and jsonl rows are written as they fill; the other formats wait for
 * sheet_close(), because they align their columns. */
sheet *sheet_open(FILE *out, sheet_format format, const char *const *headers);

/* Where a sheet goes, and how much of it. */
typedef struct {
    FILE *out;
    sheet_format format;
    char *const *fields; /* The columns to keep, then NULL; NULL for all. */
    errbuf *err;         /* Says which field a sheet lacked. It then prints nothing, and has_failed is set. */
    bool has_failed;
} sheet_target;
sheet *sheet_open_on(sheet_target *to, const char *const *headers);

/* Cells are added from left to right; a full row starts the next. NULL text and NaN make empty cells (JSON null). */
void sheet_add_text(sheet *s, const char *text);
void sheet_add_integer(sheet *s, int64_t value);
/* csv and jsonl get every digit; the others get n_decimals. */
void sheet_add_number(sheet *s, double value, int n_decimals);
/* Every format gets n_decimals. */
void sheet_add_rounded(sheet *s, double value, int n_decimals);
/* csv and jsonl get true or false; the others get "yes" or nothing. */
void sheet_add_flag(sheet *s, bool value);
/* A column that holds a number is aligned right. This does the same for one of text, such as "8.03*". */
void sheet_align_right(sheet *s, size_t column_index);
void sheet_close(sheet *s); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sheet, sheet_close)

/* A title or a note, made as harmless as a cell of a table, markdown or latex sheet. Release with g_free(). */
char *sheet_readable(sheet_format format, const char *text);

/* Whether a spreadsheet would run text as a formula, once any leading apostrophes are gone. CSV gives such text one
 * more apostrophe, and table_read() takes it off again. */
bool sheet_is_formula(const char *text);
