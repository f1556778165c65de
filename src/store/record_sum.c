#include "store/record_sum.h"

#include <math.h>

double nats_of_bytes(double n_bytes) {
    return 8 * n_bytes * G_LN2;
}

void record_sum_add(record_sum *sum, const window_record *r) {
    for (size_t i = 0; i < N_COUNTS; i++)
        sum->counts[i] = count_add(sum->counts[i], r->counts[i]);
    if (!r->divergence_bins)
        return;
    if (!sum->histogram)
        sum->histogram = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < r->divergence_bins->len; i++) {
        void *bin = GUINT_TO_POINTER(g_array_index(r->divergence_bins, uint16_t, i));
        size_t n_tokens = GPOINTER_TO_SIZE(g_hash_table_lookup(sum->histogram, bin));
        g_hash_table_insert(sum->histogram, bin, GSIZE_TO_POINTER(n_tokens + 1));
    }
}

void record_sum_clear(record_sum *sum) {
    g_clear_pointer(&sum->histogram, g_hash_table_unref);
}

const char *record_sum_fault(const record_sum *sum) {
    for (size_t i = 0; i < N_COUNTS; i++)
        if (sum->counts[i] == COUNT_LIMIT)
            return "the losses are too large to add up";
    return sum->counts[COUNT_TOKENS] || sum->counts[COUNT_STORED_BYTES] ? NULL
                                                                        : "the protocol scores no token of this text";
}

result_totals record_sum_totals(const record_sum *sum, const document_group *documents) {
    double model_nats = sum->counts[COUNT_MICRONATS] / 1e6;
    return (result_totals){
        .n_documents = documents->n_documents,
        .n_bytes = documents->n_bytes,
        .n_characters = documents->n_characters,
        .n_words = documents->n_words,
        .n_tokens = sum->counts[COUNT_TOKENS],
        .uncoded_bytes = sum->counts[COUNT_UNCODED_BYTES],
        .normalized_bytes = sum->counts[COUNT_NORMALIZED_BYTES],
        .nats = model_nats + nats_of_bytes(sum->counts[COUNT_STORED_BYTES]),
        .model_nats = model_nats,
        .seconds = sum->counts[COUNT_NANOSECONDS] / 1e9,
        .n_truncated = sum->counts[COUNT_TRUNCATED],
    };
}

static int compare_bins(const void *a, const void *b) {
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

/* The divergence that has `rank` others below it. bins is sorted and not empty. */
static double divergence_at(GHashTable *histogram, const GList *bins, double rank) {
    for (; bins->next; bins = bins->next)
        if ((rank -= GPOINTER_TO_SIZE(g_hash_table_lookup(histogram, bins->data))) < 0)
            break;
    return divergence_from_bin(GPOINTER_TO_UINT(bins->data));
}

/* Between the two nearest ranks, as numpy and llama.cpp take it. */
static double percentile(GHashTable *histogram, double share) {
    g_autoptr(GList) bins = g_list_sort(g_hash_table_get_keys(histogram), compare_bins);
    if (!bins)
        return 0;
    double n_tokens = 0;
    for (const GList *bin = bins; bin; bin = bin->next)
        n_tokens += GPOINTER_TO_SIZE(g_hash_table_lookup(histogram, bin->data));
    double rank = share * (n_tokens - 1);
    double below = divergence_at(histogram, bins, floor(rank)), above = divergence_at(histogram, bins, ceil(rank));
    return below + (above - below) * (rank - floor(rank));
}

result_comparison record_sum_comparison(const record_sum *sum) {
    double n_tokens = MAX(sum->counts[COUNT_TOKENS], 1);
    return (result_comparison){
        .change_nats = ((double)sum->counts[COUNT_MICRONATS] - (double)sum->counts[COUNT_REFERENCE_MICRONATS]) / 1e6,
        .mean_divergence = sum->counts[COUNT_DIVERGENCE_NANONATS] / 1e9 / n_tokens,
        .p99_divergence = sum->histogram ? percentile(sum->histogram, 0.99) : 0,
        .top_agreement = sum->counts[COUNT_SAME_TOP_TOKENS] / n_tokens,
    };
}
