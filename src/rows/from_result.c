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
    r->task = row_intern(made_by->questions.task);
    r->style = row_intern(made_by->questions.style);
    r->shots = r->style ? (double)made_by->questions.n_shots : NAN;
}

static void set_counts(row *r, const result_totals *totals) {
    r->documents = (double)totals->n_documents;
    r->bytes = (double)totals->n_bytes;
    r->tokens = (double)totals->n_tokens;
    r->nats = totals->nats;
    r->seconds = totals->seconds;
}

static void set_rates(row *r, const result_totals *totals) {
    r->compression_rate = as_rate(r->nats / r->bytes);
    r->bits_per_byte = r->nats / r->bytes / G_LN2;
    r->bits_per_char = r->nats / unknown_if_zero(totals->n_characters) / G_LN2;
    r->token_perplexity = exp(totals->model_nats / unknown_if_zero(totals->n_tokens));
    r->word_perplexity = exp(totals->model_nats / unknown_if_zero(totals->n_words));
    r->uncoded_bytes = (double)totals->uncoded_bytes;
    r->normalized_bytes = (double)totals->normalized_bytes;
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

static double mean_of(const result_units *units, double n_questions) {
    double sum = 0;
    for (size_t i = 0; i < units->n; i++)
        sum += g_array_index(units->amounts, double, i);
    return sum / n_questions;
}

/* Where all answers are right, or all wrong, they have no spread, and the interval is Clopper and Pearson's. */
static void set_accuracy(const result_units *right, double n_questions, double *value, double *low, double *high) {
    double share = mean_of(right, n_questions);
    double margin = share > 0 && share < 1 ? result_units_margin(right, NULL) : 1 - pow(0.025, 1.0 / (double)right->n);
    *value = 100 * share;
    *low = fmax(100 * (share - margin), 0);
    *high = fmin(100 * (share + margin), 100);
}

static row_flips as_shares(result_flips flips, double n_questions) {
    double to_right = 100 * (double)flips.n_to_right / n_questions,
           to_wrong = 100 * (double)flips.n_to_wrong / n_questions;
    double change = to_right - to_wrong;
    return (row_flips){change, change - 100 * flips.margin, change + 100 * flips.margin, to_right, to_wrong};
}

static void set_answers(row *r, const result *measured) {
    const result_units *right = measured->right;
    set_accuracy(&right[ACCURACY_PLAIN], r->documents, &r->acc, &r->acc_low, &r->acc_high);
    set_accuracy(&right[ACCURACY_NORMALIZED], r->documents, &r->acc_norm, &r->acc_norm_low, &r->acc_norm_high);
    r->chance = 100 * measured->totals.n_right_by_chance / r->documents;
    r->at_chance = r->acc_norm_low <= r->chance;
    r->truncated = (double)measured->totals.n_truncated;
    double margin = result_units_margin(&measured->units, NULL) / G_LN2;
    r->answer_bits_per_byte = mean_of(&measured->units, r->documents) / G_LN2;
    r->answer_bits_per_byte_low = isnan(margin) ? NAN : fmax(r->answer_bits_per_byte - margin, 0);
    r->answer_bits_per_byte_high = r->answer_bits_per_byte + margin;
    r->units[MEASURE_ACC] = result_units_copy(&right[ACCURACY_PLAIN]);
    r->units[MEASURE_ACC_NORM] = result_units_copy(&right[ACCURACY_NORMALIZED]);
    r->units[MEASURE_ANSWER_BITS] = result_units_copy(&measured->units);
    for (size_t kind = 0; r->reference && kind < N_ACCURACIES; kind++)
        r->flips[kind] = as_shares(measured->comparison.flips[kind], r->documents);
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
        set_counts(r, &measured->totals);
        if (row_is_of_questions(r)) {
            set_answers(r, measured);
            continue;
        }
        set_rates(r, &measured->totals);
        set_interval(r, &measured->units);
        if (r->reference)
            set_comparison(r, &measured->comparison);
        for (guint k = 0; with_positions && measured->positions && k < measured->positions->len; k++)
            add_position(rows, measured, &g_array_index(measured->positions, result_position, k));
    }
}
