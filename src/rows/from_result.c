/* A row's figures, from a result's sums. */
#include <inttypes.h>
#include <math.h>

#include "rows/row.h"

static double as_rate(double nats_per_byte) {
    return 100 * nats_per_byte / (8 * G_LN2);
}

static double unknown_if_zero(uint64_t count) {
    return count ? (double)count : NAN;
}

static const char *hash_text(digest d) {
    char hex[DIGEST_HEX_SIZE];
    return digest_is_zero(d) ? NULL : row_intern(digest_to_hex(hex, d));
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
    if (made_by->cache_bytes_per_token || made_by->cache_fixed_bytes) {
        r->cache_bytes_per_token = (double)made_by->cache_bytes_per_token;
        r->cache_fixed_bytes = (double)made_by->cache_fixed_bytes;
    }
    r->run = row_intern(made_by->training.run);
    r->step = made_by->training.has_step ? (double)made_by->training.step : NAN;
    r->tokens_seen = unknown_if_zero(made_by->training.tokens_seen);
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
    double margin = as_rate(result_units_margin(units, NULL));
    r->units[MEASURE_RATE] = result_units_copy(units);
    if (isnan(margin))
        return;
    r->ci_low = fmax(r->compression_rate - margin, 0);
    r->ci_high = r->compression_rate + margin;
    r->interval = row_intern(units->is_within_document ? ROW_WITHIN_DOCUMENT : "between-documents");
}

static void set_comparison(row *r, const result_comparison *comparison) {
    double margin = result_units_margin(&comparison->units, NULL);
    r->units[MEASURE_DIVERGENCE] = result_units_copy(&comparison->units);
    r->kl_divergence = comparison->mean_divergence;
    r->kl_divergence_low = isnan(margin) ? NAN : fmax(r->kl_divergence - margin, 0);
    r->kl_divergence_high = r->kl_divergence + margin;
    r->kl_divergence_p99 = comparison->p99_divergence;
    r->top_token_agreement = comparison->top_agreement;
    r->rate_change = as_rate(comparison->change_nats / r->bytes);
    r->rate_change_low = r->rate_change - as_rate(comparison->change_margin);
    r->rate_change_high = r->rate_change + as_rate(comparison->change_margin);
}

static row *add_heading(GPtrArray *rows, const result *measured) {
    row *r = rows_add(rows);
    r->model = row_intern(measured->model);
    r->dataset = row_intern(measured->dataset);
    r->group = row_intern(measured->group);
    r->selection = row_intern(measured->selection);
    r->text_hash = hash_text(measured->text_digest);
    r->missing = row_intern(measured->missing);
    set_provenance(r, &measured->made_by);
    return r;
}

/* Its rate takes every token to have the dataset's mean length, so that models with other tokenizers compare. */
static void add_position(GPtrArray *rows, const result *measured, const result_position *at) {
    row *r = add_heading(rows, measured);
    g_autofree char *name = at->first == at->last
                                ? g_strdup_printf("position %" PRIu64, at->first)
                                : g_strdup_printf("positions %" PRIu64 "-%" PRIu64, at->first, at->last);
    r->group = row_intern(name);
    r->position_first = (double)at->first;
    r->position_last = (double)at->last;
    r->tokens = (double)at->n_tokens;
    r->nats = at->nats;
    r->token_perplexity = exp(r->nats / r->tokens);
    double nats_per_byte = r->nats / r->tokens * (double)measured->totals.n_tokens / (double)measured->totals.n_bytes;
    r->compression_rate = as_rate(nats_per_byte);
    r->bits_per_byte = nats_per_byte / G_LN2;
}

void rows_add_results(GPtrArray *rows, const GPtrArray *results, bool with_positions) {
    for (guint i = 0; i < results->len; i++) {
        const result *measured = results->pdata[i];
        row *r = add_heading(rows, measured);
        if (r->missing)
            continue;
        set_totals(r, &measured->totals);
        set_interval(r, &measured->units);
        if (r->reference)
            set_comparison(r, &measured->comparison);
        for (guint k = 0; with_positions && measured->positions && k < measured->positions->len; k++)
            add_position(rows, measured, &g_array_index(measured->positions, result_position, k));
    }
}
