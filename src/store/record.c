#include "store/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "store/journal.h"

#define LINE_START "{\"text\":\""

enum { BINS_PER_OCTAVE = 256, LOWEST_OCTAVE = -40 };

static const char *const count_names[N_COUNTS] = {
    [COUNT_TOKENS] = "tokens",
    [COUNT_MICRONATS] = "micronats",
    [COUNT_STORED_BYTES] = "stored_bytes",
    [COUNT_UNCODED_BYTES] = "uncoded_bytes",
    [COUNT_NORMALIZED_BYTES] = "normalized_bytes",
    [COUNT_REFERENCE_MICRONATS] = "reference_micronats",
    [COUNT_DIVERGENCE_NANONATS] = "divergence_nanonats",
    [COUNT_SAME_TOP_TOKENS] = "same_top_tokens",
    [COUNT_NANOSECONDS] = "nanoseconds",
};

void record_clear(window_record *r) {
    g_clear_pointer(&r->blocks, g_free);
    g_clear_pointer(&r->divergence_bins, g_array_unref);
}

uint64_t count_from(double value, double scale) {
    double scaled = round(value * scale);
    return scaled <= 0 ? 0 : scaled < (double)COUNT_LIMIT ? (uint64_t)scaled : COUNT_LIMIT;
}

uint16_t divergence_to_bin(double nats) {
    return nats > 0 ? MIN(count_from(log2(nats) - LOWEST_OCTAVE, BINS_PER_OCTAVE), UINT16_MAX) : 0;
}

double divergence_from_bin(uint16_t bin) {
    return bin ? exp2((double)bin / BINS_PER_OCTAVE + LOWEST_OCTAVE) : 0;
}

/* g_string_append_printf() would allocate for every number, and there may be millions. */
static void append_count(GString *line, const char *before, uint64_t count) {
    char text[32];
    g_string_append_len(line, text, snprintf(text, sizeof text, "%s%" PRIu64, before, count));
}

static void append_key(GString *line, const char *name) {
    g_string_append(g_string_append(g_string_append(line, ",\""), name), "\":");
}

static void append_field(GString *line, const char *name, uint64_t count) {
    append_key(line, name);
    append_count(line, "", count);
}

static void append_blocks(GString *line, const char *name, const uint64_t counts[N_BLOCKS]) {
    append_key(line, name);
    for (size_t i = 0; i < N_BLOCKS; i++)
        append_count(line, i ? "," : "[", counts[i]);
    g_string_append_c(line, ']');
}

void record_to_line(const window_record *r, GString *lines) {
    char hex[DIGEST_HEX_SIZE];
    g_string_append_c(g_string_append(g_string_append(lines, LINE_START), digest_to_hex(hex, r->text)), '"');
    append_field(lines, "window", r->index);
    append_field(lines, "windows", r->n_windows);
    for (size_t i = 0; i < N_COUNTS; i++)
        if (r->counts[i])
            append_field(lines, count_names[i], r->counts[i]);
    if (r->blocks)
        append_blocks(lines, "blocks", r->blocks->sums[SERIES_MICRONATS]);
    if (r->blocks && r->divergence_bins)
        append_blocks(lines, "reference_blocks", r->blocks->sums[SERIES_REFERENCE_MICRONATS]);
    if (r->divergence_bins) {
        g_string_append(lines, ",\"divergence_bins\":[");
        for (size_t i = 0; i < r->divergence_bins->len; i++)
            append_count(lines, i ? "," : "", g_array_index(r->divergence_bins, uint16_t, i));
        g_string_append_c(lines, ']');
    }
    g_string_append(lines, "}\n");
}

bool record_peek_text(const char *line, size_t size_bytes, digest *text) {
    size_t n_before = strlen(LINE_START);
    return size_bytes > n_before + DIGEST_HEX_SIZE && !memcmp(line, LINE_START, n_before) &&
           digest_from_hex(line + n_before, text);
}

static bool parse_blocks(const json_t *array, uint64_t counts[N_BLOCKS]) {
    for (size_t i = 0; array && i < N_BLOCKS; i++)
        if (!journal_to_count(json_array_get(array, i), &counts[i]))
            return false;
    return true;
}

static bool parse_bins(const json_t *array, GArray *bins) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        uint64_t count;
        if (!journal_to_count(json_array_get(array, i), &count) || count > UINT16_MAX)
            return false;
        g_array_append_vals(bins, &(uint16_t){count}, 1);
    }
    return true;
}

bool record_from_line(const char *line, size_t size_bytes, window_record *r) {
    g_autoptr(json_t) object = json_loadb(line, size_bytes, 0, NULL);
    if (!journal_to_digest(json_object_get(object, "text"), &r->text) ||
        !journal_to_count(json_object_get(object, "window"), &r->index) ||
        !journal_to_count(json_object_get(object, "windows"), &r->n_windows) || r->index >= r->n_windows)
        return false;
    for (size_t i = 0; i < N_COUNTS; i++) {
        const json_t *count = json_object_get(object, count_names[i]);
        if (count && !journal_to_count(count, &r->counts[i]))
            return false;
    }
    const json_t *blocks = json_object_get(object, "blocks"), *bins = json_object_get(object, "divergence_bins");
    r->blocks = blocks ? g_new0(record_blocks, 1) : NULL;
    r->divergence_bins = bins ? g_array_new(FALSE, FALSE, sizeof(uint16_t)) : NULL;
    if (blocks &&
        !(parse_blocks(blocks, r->blocks->sums[SERIES_MICRONATS]) &&
          parse_blocks(json_object_get(object, "reference_blocks"), r->blocks->sums[SERIES_REFERENCE_MICRONATS])))
        return false;
    return parse_bins(bins, r->divergence_bins);
}
