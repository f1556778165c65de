/* One tidy result row, whether it was measured or read from a table. */
#pragma once

#include "rows/result.h"
#include "table/sheet.h"

/* A figure by which models are ranked. */
typedef enum {
    MEASURE_RATE,
    MEASURE_DIVERGENCE,
    /* Of questions. Leaderboards rank by the second, which equals the first where the choices are letters. */
    MEASURE_ACC,
    MEASURE_ACC_NORM,
    MEASURE_ANSWER_BITS,
    N_MEASURES
} row_measure;

/* One kind of accuracy against a reference model's, in percent of the questions. */
typedef struct {
    double change, change_low, change_high, to_right, to_wrong;
} row_flips;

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
    const char *run;
    double step, tokens_seen;
    double kl_divergence_low, kl_divergence_high;
    const char *selection;
    /* Only in a row of loss by position, whose group names the same range. Its loss is nats / tokens. */
    double position_first, position_last;
    double cache_bytes_per_token, cache_fixed_bytes;

    /* Only in a row of questions, which has no rate. Accuracies are in percent. */
    const char *task, *style;
    double shots, truncated;
    double acc, acc_low, acc_high, acc_norm, acc_norm_low, acc_norm_high;
    double chance, at_chance; /* The latter is 1 unless acc_norm's interval lies above chance. */
    double answer_bits_per_byte, answer_bits_per_byte_low, answer_bits_per_byte_high;
    row_flips flips[N_ACCURACIES];

    const char *source;             /* The file that it was read from. */
    result_units units[N_MEASURES]; /* Only of a row that was measured, or read from a results folder. */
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
void rows_add_results(GPtrArray *rows, const GPtrArray *results, bool with_positions);
void rows_print(FILE *out, sheet_format format, const GPtrArray *rows);

#define ROW_PUBLISHED "published in " /* Opens the protocol of a row from a wide table. */
#define ROW_WITHIN_DOCUMENT "within-document"

bool row_is_published(const row *r);
bool row_is_baseline(const row *r);
bool row_is_by_position(const row *r);
bool row_is_within_document(const row *r);
bool row_is_of_questions(const row *r);
/* Whether acc is what published tables call MMLU: all its questions, by letters, after five examples. */
bool row_is_mmlu(const row *r);

/* What keeps a rate from comparing with others, and must be said wherever it is ranked. */

/* Whether over 0.1% of the bytes were uncoded, or were normalized. */
bool row_is_lossy(const row *r);
/* By its name, or else by its chat template. */
bool row_is_chat_tuned(const row *r);
/* A sentence if its protocol leaves tokens free, so that the figure is no compression rate; else NULL. */
const char *row_caveat(const row *r);

/* Whether it has the figure, or says why it is missing. */
bool row_is_about(const row *r, row_measure measure);
double row_value(const row *r, row_measure measure);
bool row_higher_is_better(row_measure measure);
/* Of the 95% interval. */
double row_margin(const row *r, row_measure measure);
/* The 95% margin of the difference, document by document. NaN if the rows cannot be paired. */
double row_paired_margin(const row *a, const row *b, row_measure measure);
/* How far, relative to its value, the arithmetic may have moved the rate. */
double row_precision_bound(const row *r);
