/* What a row's figures are worth: their margins, and what keeps them from comparing. */
#include <math.h>
#include <string.h>

#include "rows/protocol.h"
#include "rows/row.h"

enum { MMLU_QUESTIONS = 14042, MMLU_SHOTS = 5 };

static const struct {
    size_t value, high;
    double scale; /* From the ratio of its units. */
    bool higher_is_better, is_of_questions;
} measures[N_MEASURES] = {
    [MEASURE_RATE] = {offsetof(row, compression_rate), offsetof(row, ci_high), 100 / (8 * G_LN2), false, false},
    [MEASURE_DIVERGENCE] = {offsetof(row, kl_divergence), offsetof(row, kl_divergence_high), 1, false, false},
    [MEASURE_ACC] = {offsetof(row, acc), offsetof(row, acc_high), 100, true, true},
    [MEASURE_ACC_NORM] = {offsetof(row, acc_norm), offsetof(row, acc_norm_high), 100, true, true},
    [MEASURE_ANSWER_BITS] = {offsetof(row, answer_bits_per_byte), offsetof(row, answer_bits_per_byte_high), 1 / G_LN2,
                             false, true},
};

bool row_is_published(const row *r) {
    return r->protocol && g_str_has_prefix(r->protocol, ROW_PUBLISHED);
}

bool row_is_baseline(const row *r) {
    static const char *const compressors[] = {"gzip", "bzip2", "xz", "zstd", NULL};
    /* A table cut down by hand may have lost its scorer column, and then only the name can tell. */
    return r->scorer ? !strcmp(r->scorer, BASELINE_SCORER) : r->model && g_strv_contains(compressors, r->model);
}

bool row_is_by_position(const row *r) {
    return !isnan(r->position_first);
}

bool row_is_within_document(const row *r) {
    return !g_strcmp0(r->interval, ROW_WITHIN_DOCUMENT);
}

bool row_is_of_questions(const row *r) {
    return protocol_asks_questions(r->protocol);
}

bool row_is_mmlu(const row *r) {
    return row_is_of_questions(r) && !r->group && !g_strcmp0(r->task, "mmlu") && !g_strcmp0(r->style, "letters") &&
           r->shots == MMLU_SHOTS && r->documents == MMLU_QUESTIONS && isnan(r->chunk) && !isnan(r->acc);
}

bool row_is_lossy(const row *r) {
    return 1000 * fmax(r->uncoded_bytes, r->normalized_bytes) > r->bytes;
}

static bool has_any_word(const char *name, const char *const *wanted) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, "-_./:@ ()", -1);
    for (char **word = words; *word; word++)
        if (g_strv_contains(wanted, *word))
            return true;
    return false;
}

bool row_is_chat_tuned(const row *r) {
    static const char *const tuned[] = {"instruct", "chat", "it", NULL};
    static const char *const base[] = {"base", "pt", NULL}; /* Qwen's base models come with a template too. */
    return !has_any_word(r->model, base) && (r->chat_template == 1 || has_any_word(r->model, tuned));
}

const char *row_caveat(const row *r) {
    const protocol *p = protocol_named(r->protocol);
    return p ? p->caveat : NULL;
}

bool row_is_about(const row *r, row_measure measure) {
    if ((measure == MEASURE_DIVERGENCE && !r->reference) || measures[measure].is_of_questions != row_is_of_questions(r))
        return false;
    return r->missing || !isnan(row_value(r, measure));
}

double row_value(const row *r, row_measure measure) {
    return G_STRUCT_MEMBER(const double, r, measures[measure].value);
}

bool row_higher_is_better(row_measure measure) {
    return measures[measure].higher_is_better;
}

double row_margin(const row *r, row_measure measure) {
    double value = row_value(r, measure), above = G_STRUCT_MEMBER(const double, r, measures[measure].high) - value;
    /* An accuracy's interval is cut off at 100. */
    return measure == MEASURE_ACC        ? fmax(above, value - r->acc_low)
           : measure == MEASURE_ACC_NORM ? fmax(above, value - r->acc_norm_low)
                                         : above;
}

double row_paired_margin(const row *a, const row *b, row_measure measure) {
    if (a->text_hash != b->text_hash)
        return NAN;
    return measures[measure].scale * result_units_margin(&a->units[measure], &b->units[measure]);
}

double row_precision_bound(const row *r) {
    return precision_bound(r->scorer, r->precision);
}
