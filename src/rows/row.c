#include "rows/row.h"

#include <math.h>

#include "stats/jackknife.h"

#define COLUMN(name, kind)                                                                                             \
    { #name, ROW_##kind, offsetof(row, name) }

const row_column row_columns[] = {
    COLUMN(model, TEXT),
    COLUMN(dataset, TEXT),
    COLUMN(group, TEXT),
    COLUMN(chunk, COUNT),
    COLUMN(documents, COUNT),
    COLUMN(bytes, COUNT),
    COLUMN(tokens, COUNT),
    COLUMN(nats, NUMBER),
    COLUMN(compression_rate, NUMBER),
    COLUMN(ci_low, NUMBER),
    COLUMN(ci_high, NUMBER),
    COLUMN(bits_per_byte, NUMBER),
    COLUMN(bits_per_char, NUMBER),
    COLUMN(token_perplexity, NUMBER),
    COLUMN(word_perplexity, NUMBER),
    COLUMN(uncoded_bytes, COUNT),
    COLUMN(normalized_bytes, COUNT),
    COLUMN(size_gb, NUMBER),
    COLUMN(parameters, COUNT),
    COLUMN(seconds, NUMBER),
    COLUMN(protocol, TEXT),
    COLUMN(stride, COUNT),
    COLUMN(prefix, TEXT),
    COLUMN(precision, TEXT),
    COLUMN(scorer, TEXT),
    COLUMN(kernels, TEXT),
    COLUMN(model_hash, TEXT),
    COLUMN(tokenizer_hash, TEXT),
    COLUMN(text_hash, TEXT),
    COLUMN(interval, TEXT),
    COLUMN(chat_template, COUNT),
    COLUMN(missing, TEXT),
    COLUMN(reference, TEXT),
    COLUMN(reference_hash, TEXT),
    COLUMN(kl_divergence, NUMBER),
    COLUMN(kl_divergence_p99, NUMBER),
    COLUMN(top_token_agreement, NUMBER),
    COLUMN(rate_change, NUMBER),
    COLUMN(rate_change_low, NUMBER),
    COLUMN(rate_change_high, NUMBER),
    {NULL, ROW_TEXT, 0},
};

static const char WITHIN_DOCUMENT[] = "within-document";

/* Not g_intern_string(), whose table leaks on purpose as it grows. */
const char *row_intern(const char *text) {
    static GStringChunk *pool;
    if (!pool)
        pool = g_string_chunk_new(4096);
    return text && *text ? g_string_chunk_insert_const(pool, text) : NULL;
}

const char **row_text(row *r, const row_column *column) {
    return G_STRUCT_MEMBER_P(r, column->offset);
}

double *row_number(row *r, const row_column *column) {
    return G_STRUCT_MEMBER_P(r, column->offset);
}

GPtrArray *rows_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

row *rows_add(GPtrArray *rows) {
    row *r = g_new0(row, 1);
    for (const row_column *column = row_columns; column->name; column++)
        if (column->kind != ROW_TEXT)
            *row_number(r, column) = NAN;
    g_ptr_array_add(rows, r);
    return r;
}

static double as_rate(double nats_per_byte) {
    return 100 * nats_per_byte / (8 * G_LN2);
}

static double unknown_if_zero(uint64_t count) {
    return count ? (double)count : NAN;
}

static const char *hash_text(digest d) {
    char hex[DIGEST_HEX_SIZE];
    return d.high || d.low ? row_intern(digest_to_hex(hex, d)) : NULL;
}

static double rate_margin(const result_units *units, const GArray *paired_nats) {
    if (!units->n)
        return NAN;
    const double *paired = paired_nats ? &g_array_index(paired_nats, double, 0) : NULL;
    return as_rate(jackknife_ratio_margin(&g_array_index(units->nats, double, 0), paired,
                                          &g_array_index(units->bytes, double, 0), units->n));
}

static void set_provenance(row *r, const provenance *made_by) {
    r->protocol = row_intern(made_by->protocol);
    r->chunk = unknown_if_zero(made_by->chunk);
    r->stride = unknown_if_zero(made_by->stride);
    r->prefix = row_intern(made_by->prefix);
    r->precision = row_intern(made_by->precision);
    r->scorer = row_intern(made_by->scorer);
    r->kernels = row_intern(made_by->kernels);
    r->reference = row_intern(made_by->reference);
    r->model_hash = hash_text(made_by->model_digest);
    r->tokenizer_hash = hash_text(made_by->tokenizer_digest);
    r->reference_hash = hash_text(made_by->reference_digest);
    r->size_gb = unknown_if_zero(made_by->size_bytes) / 1e9;
    r->parameters = unknown_if_zero(made_by->n_parameters);
    r->chat_template = made_by->has_chat_template;
}

static void set_totals(row *r, const result_totals *totals) {
    r->documents = (double)totals->n_documents;
    r->bytes = (double)totals->n_bytes;
    r->tokens = (double)totals->n_tokens;
    r->nats = totals->nats;
    r->compression_rate = as_rate(r->nats / r->bytes);
    r->bits_per_byte = r->nats / r->bytes / G_LN2;
    r->bits_per_char = r->nats / unknown_if_zero(totals->n_characters) / G_LN2;
    r->token_perplexity = exp(totals->model_nats / unknown_if_zero(totals->n_tokens));
    r->word_perplexity = exp(totals->model_nats / unknown_if_zero(totals->n_words));
    r->uncoded_bytes = (double)totals->uncoded_bytes;
    r->normalized_bytes = (double)totals->normalized_bytes;
    r->seconds = totals->seconds;
}

static void set_interval(row *r, const result_units *units) {
    double margin = rate_margin(units, NULL);
    r->units = units;
    if (isnan(margin))
        return;
    r->ci_low = fmax(r->compression_rate - margin, 0);
    r->ci_high = r->compression_rate + margin;
    r->interval = row_intern(units->is_within_document ? WITHIN_DOCUMENT : "between-documents");
}

static void set_comparison(row *r, const result_comparison *comparison) {
    double margin = r->units->reference_nats ? rate_margin(r->units, r->units->reference_nats) : NAN;
    r->kl_divergence = comparison->mean_divergence;
    r->kl_divergence_p99 = comparison->p99_divergence;
    r->top_token_agreement = comparison->top_agreement;
    r->rate_change = as_rate((r->nats - comparison->reference_nats) / r->bytes);
    r->rate_change_low = r->rate_change - margin;
    r->rate_change_high = r->rate_change + margin;
}

void rows_add_results(GPtrArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const result *measured = results->pdata[i];
        row *r = rows_add(rows);
        r->model = row_intern(measured->model);
        r->dataset = row_intern(measured->dataset);
        r->group = row_intern(measured->group);
        r->text_hash = hash_text(measured->text_digest);
        r->missing = row_intern(measured->missing);
        set_provenance(r, &measured->made_by);
        if (r->missing)
            continue;
        set_totals(r, &measured->totals);
        set_interval(r, &measured->units);
        if (r->reference)
            set_comparison(r, &measured->comparison);
    }
}

static void print_cell(sheet *s, row *r, const row_column *column) {
    if (column->kind == ROW_TEXT)
        sheet_add_text(s, *row_text(r, column));
    else if (column->kind == ROW_COUNT)
        sheet_add_rounded(s, *row_number(r, column), 0);
    else
        sheet_add_number(s, *row_number(r, column), 0);
}

void rows_print(FILE *out, sheet_format format, const GPtrArray *rows) {
    const char *headers[G_N_ELEMENTS(row_columns)];
    for (size_t i = 0; i < G_N_ELEMENTS(row_columns); i++)
        headers[i] = row_columns[i].name;
    g_autoptr(sheet) s = sheet_open(out, format, headers);
    for (guint i = 0; i < rows->len; i++)
        for (const row_column *column = row_columns; column->name; column++)
            print_cell(s, rows->pdata[i], column);
}

bool row_is_published(const row *r) {
    return r->protocol && g_str_has_prefix(r->protocol, ROW_PUBLISHED);
}

bool row_is_baseline(const row *r) {
    return !g_strcmp0(r->scorer, BASELINE_SCORER);
}

bool row_is_within_document(const row *r) {
    return !g_strcmp0(r->interval, WITHIN_DOCUMENT);
}

bool row_is_lossy(const row *r) {
    return 1000 * fmax(r->uncoded_bytes, r->normalized_bytes) > r->bytes;
}

double row_margin(const row *r) {
    return r->ci_high - r->compression_rate;
}

double row_paired_margin(const row *a, const row *b) {
    bool can_pair = a->units && b->units && a->text_hash == b->text_hash && a->units->n == b->units->n &&
                    a->units->is_within_document == b->units->is_within_document;
    return can_pair ? rate_margin(a->units, b->units->nats) : NAN;
}

double row_precision_bound(const row *r) {
    if (!r->scorer || row_is_baseline(r) || !g_strcmp0(r->precision, "exact"))
        return 0;
    /* A server or libllama computes in 16 or 8 bits, as `fast` does. */
    return g_strcmp0(r->precision, "high") == 0 ? 1e-4 : 3e-3;
}
