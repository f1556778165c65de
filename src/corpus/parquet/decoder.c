#include "corpus/parquet/decoder.h"

#include <inttypes.h>

enum { PLAIN, OLD_DICTIONARY = 2, RUNS, DELTAS = 5, DELTA_LENGTHS, DELTA_STRINGS, DICTIONARY, BYTE_STREAM_SPLIT };

static const cursor DAMAGED = {.has_failed = true};

decoder decoder_new(const schema_node *leaf) {
    return (decoder){leaf, .assembled = g_byte_array_sized_new(1),
                     .entry_offsets = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

void decoder_clear(decoder *d) {
    g_clear_pointer(&d->assembled, g_byte_array_unref);
    g_clear_pointer(&d->entry_offsets, g_array_unref);
}

static cursor take_plain(const schema_node *leaf, cursor *in) {
    return leaf->type == STORED_BYTES ? cursor_take_sized(in) : cursor_take(in, leaf->width_bytes);
}

bool decoder_set_dictionary(decoder *d, cursor page, int64_t n_entries) {
    d->dictionary = page;
    g_array_set_size(d->entry_offsets, 0);
    for (int64_t i = 0; d->leaf->type == STORED_BYTES && i < n_entries && !page.has_failed; i++) {
        g_array_append_vals(d->entry_offsets, &(uint32_t){d->dictionary.n_left - page.n_left}, 1);
        cursor_take_sized(&page);
    }
    return !page.has_failed;
}

static bool has_encoding(stored_type type, int64_t encoding) {
    switch (encoding) {
    case PLAIN: return true;
    case OLD_DICTIONARY:
    case DICTIONARY: return type != STORED_BOOLEAN;
    case RUNS: return type == STORED_BOOLEAN;
    case DELTAS: return type == STORED_INT32 || type == STORED_INT64;
    case DELTA_LENGTHS:
    case DELTA_STRINGS: return type == STORED_BYTES || type == STORED_FIXED_BYTES;
    case BYTE_STREAM_SPLIT: return type != STORED_BYTES && type != STORED_BOOLEAN;
    default: return false;
    }
}

/* A page of nulls may have no values at all, so a fault in them shows only when one is asked for. */
bool decoder_begin_page(decoder *d, int64_t encoding, cursor values, errbuf *err) {
    if (!has_encoding(d->leaf->type, encoding))
        return error_set(err, "its encoding, number %" PRId64 ", is not known for its type", encoding);
    d->encoding = encoding == OLD_DICTIONARY ? DICTIONARY : encoding;
    d->in = values;
    d->flags = (packed_bits){values, .width_bits = 1};
    d->n_given = 0;
    if (d->encoding == DICTIONARY) {
        uint64_t width_bits = cursor_number(&values, 1);
        d->runs = runs_open(values, width_bits);
    } else if (encoding == RUNS) {
        d->runs = runs_open(cursor_take_sized(&values), 1);
    } else if (encoding == DELTAS || encoding == DELTA_LENGTHS || encoding == DELTA_STRINGS) {
        d->prefixes = deltas_open(values);
        d->numbers = encoding == DELTA_STRINGS ? deltas_open(deltas_rest(d->prefixes)) : d->prefixes;
        d->in = deltas_rest(d->numbers);
    }
    return true;
}

static cursor give_number(decoder *d, uint64_t number, const cursor *source) {
    d->number = GUINT64_TO_LE(number);
    return (cursor){(const uint8_t *)&d->number, d->leaf->width_bytes, source->has_failed};
}

static cursor look_up(decoder *d) {
    uint64_t index = runs_next(&d->runs);
    bool is_listed = d->leaf->type == STORED_BYTES;
    if (d->runs.in.has_failed || (is_listed && index >= d->entry_offsets->len))
        return DAMAGED;
    cursor entry = d->dictionary;
    cursor_take(&entry, is_listed ? g_array_index(d->entry_offsets, uint32_t, index) : index * d->leaf->width_bytes);
    return take_plain(d->leaf, &entry);
}

static cursor take_by_length(decoder *d) {
    uint32_t length = deltas_next(&d->numbers);
    return d->numbers.in.has_failed ? DAMAGED : cursor_take(&d->in, length);
}

/* Each string begins with a part of the one before. */
static cursor extend_prefix(decoder *d) {
    uint32_t n_kept = deltas_next(&d->prefixes);
    cursor suffix = take_by_length(d);
    if (d->prefixes.in.has_failed || suffix.has_failed || n_kept > d->assembled->len ||
        suffix.n_left > (size_t)G_MAXINT - n_kept)
        return DAMAGED;
    g_byte_array_append(g_byte_array_set_size(d->assembled, n_kept), suffix.at, suffix.n_left);
    return (cursor){d->assembled->data, d->assembled->len, false};
}

/* The page holds every value's first byte, then every second byte, and so on. */
static cursor gather_bytes(decoder *d) {
    size_t width = d->leaf->width_bytes, n_values = d->in.n_left / width, index = d->n_given++;
    if (index >= n_values)
        return DAMAGED;
    g_byte_array_set_size(d->assembled, width);
    for (size_t i = 0; i < width; i++)
        d->assembled->data[i] = d->in.at[i * n_values + index];
    return (cursor){d->assembled->data, width, false};
}

cursor decoder_next(decoder *d) {
    switch (d->encoding) {
    case DICTIONARY: return look_up(d);
    case RUNS: return give_number(d, runs_next(&d->runs), &d->runs.in);
    case DELTAS: return give_number(d, deltas_next(&d->numbers), &d->numbers.in);
    case DELTA_LENGTHS: return take_by_length(d);
    case DELTA_STRINGS: return extend_prefix(d);
    case BYTE_STREAM_SPLIT: return gather_bytes(d);
    default:
        return d->leaf->type == STORED_BOOLEAN ? give_number(d, packed_bits_next(&d->flags, &d->in), &d->in)
                                               : take_plain(d->leaf, &d->in);
    }
}
