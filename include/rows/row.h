/* One tidy result row, whether it was measured or read from a table. */
#pragma once

#include "rows/result.h"
#include "table/sheet.h"

/* What is unknown is NaN or NULL. Strings are interned, so that equal ones have equal addresses. */
typedef struct {
    const char *model, *dataset, *group;
    double chunk, documents, bytes, tokens, nats;
    double compression_rate, ci_low, ci_high, bits_per_byte, bits_per_char, token_perplexity, word_perplexity;
    double uncoded_bytes, normalized_bytes, size_gb, parameters, seconds;
    const char *protocol;
    double stride;
    const char *prefix, *precision, *scorer, *kernels, *model_hash, *tokenizer_hash, *text_hash;
    const char *interval; /* "between-documents" or "within-document" */
    double chat_template; /* 0 or 1 */
    const char *missing;
    const char *reference, *reference_hash;
    double kl_divergence, kl_divergence_p99, top_token_agreement, rate_change, rate_change_low, rate_change_high;

    const char *source;        /* The file that it was read from. */
    const result_units *units; /* Only of a measured row; its result owns them. */
} row;

typedef enum { ROW_TEXT, ROW_COUNT, ROW_NUMBER } row_kind;

typedef struct {
    const char *name;
    row_kind kind;
    size_t offset;
} row_column;

extern const row_column row_columns[]; /* Ends with a NULL name. */

/* The one lasting copy of text, or NULL if it is NULL or empty. */
const char *row_intern(const char *text);
const char **row_text(row *r, const row_column *column);
double *row_number(row *r, const row_column *column);

/* A list of row *, which owns them. */
GPtrArray *rows_new(void);
/* Appends a row in which all is unknown. */
row *rows_add(GPtrArray *rows);
void rows_add_results(GPtrArray *rows, const GPtrArray *results);
void rows_print(FILE *out, sheet_format format, const GPtrArray *rows);

#define ROW_PUBLISHED "published in " /* Opens the protocol of a row from a wide table. */

bool row_is_published(const row *r);
bool row_is_baseline(const row *r);
bool row_is_within_document(const row *r);
/* Whether over 0.1% of the bytes were uncoded, or were normalized. */
bool row_is_lossy(const row *r);
double row_margin(const row *r);
/* The 95% margin of the difference in compression rate, document by document. NaN if the rows cannot be paired. */
double row_paired_margin(const row *a, const row *b);
/* How far, relative to its value, the arithmetic may have moved the rate. */
double row_precision_bound(const row *r);
