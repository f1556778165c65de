#include "rows/row.h"

#include <math.h>

#define COLUMN(name, kind)                                                                                             \
    { #name, ROW_##kind, offsetof(row, name) }

#define FLIP_COLUMNS(name, kind)                                                                                       \
    {name "_change", ROW_NUMBER, offsetof(row, flips[kind].change)},                                                   \
        {name "_change_low", ROW_NUMBER, offsetof(row, flips[kind].change_low)},                                       \
        {name "_change_high", ROW_NUMBER, offsetof(row, flips[kind].change_high)},                                     \
        {name "_flipped_to_right", ROW_NUMBER, offsetof(row, flips[kind].to_right)}, {                                 \
        name "_flipped_to_wrong", ROW_NUMBER, offsetof(row, flips[kind].to_wrong)                                      \
    }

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
    COLUMN(run, TEXT),
    COLUMN(step, COUNT),
    COLUMN(tokens_seen, COUNT),
    COLUMN(kl_divergence_low, NUMBER),
    COLUMN(kl_divergence_high, NUMBER),
    COLUMN(selection, TEXT),
    COLUMN(position_first, COUNT),
    COLUMN(position_last, COUNT),
    COLUMN(cache_bytes_per_token, COUNT),
    COLUMN(cache_fixed_bytes, COUNT),
    COLUMN(task, TEXT), /* This and the rest are printed only if there are questions. */
    COLUMN(style, TEXT),
    COLUMN(shots, COUNT),
    COLUMN(truncated, COUNT),
    COLUMN(acc, NUMBER),
    COLUMN(acc_low, NUMBER),
    COLUMN(acc_high, NUMBER),
    COLUMN(acc_norm, NUMBER),
    COLUMN(acc_norm_low, NUMBER),
    COLUMN(acc_norm_high, NUMBER),
    COLUMN(chance, NUMBER),
    COLUMN(at_chance, COUNT),
    COLUMN(answer_bits_per_byte, NUMBER),
    COLUMN(answer_bits_per_byte_low, NUMBER),
    COLUMN(answer_bits_per_byte_high, NUMBER),
    FLIP_COLUMNS("acc", ACCURACY_PLAIN),
    FLIP_COLUMNS("acc_norm", ACCURACY_NORMALIZED),
    {NULL, ROW_TEXT, 0},
};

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

static void row_free(void *data) {
    row *r = data;
    for (size_t i = 0; r && i < N_MEASURES; i++)
        result_units_clear(&r->units[i]);
    g_free(r);
}

GPtrArray *rows_new(void) {
    return g_ptr_array_new_with_free_func(row_free);
}

row *rows_add(GPtrArray *rows) {
    row *r = g_new0(row, 1);
    for (const row_column *column = row_columns; column->name; column++)
        if (column->kind != ROW_TEXT)
            *row_number(r, column) = NAN;
    g_ptr_array_add(rows, r);
    return r;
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
    bool has_questions = false;
    for (guint i = 0; i < rows->len; i++)
        has_questions |= row_is_of_questions(rows->pdata[i]);
    const char *headers[G_N_ELEMENTS(row_columns)] = {NULL};
    for (size_t i = 0; row_columns[i].name && (has_questions || row_columns[i].offset != offsetof(row, task)); i++)
        headers[i] = row_columns[i].name;
    g_autoptr(sheet) s = sheet_open(out, format, headers);
    for (guint i = 0; i < rows->len; i++)
        for (size_t k = 0; headers[k]; k++)
            print_cell(s, rows->pdata[i], &row_columns[k]);
}
