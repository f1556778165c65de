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
    [COUNT_CHOICES] = "choices",
    [COUNT_TRUNCATED] = "truncated",
    [COUNT_RIGHT] = "right",
    [COUNT_RIGHT_NORMALIZED] = "right_normalized",
    [COUNT_REFERENCE_RIGHT] = "reference_right",
    [COUNT_REFERENCE_RIGHT_NORMALIZED] = "reference_right_normalized",
};

static const char *const block_names[N_SERIES] = {"blocks", "reference_blocks", "divergence_blocks", "token_blocks"};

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

static void append_counts(GString *line, const char *name, const uint64_t *counts, size_t n) {
    append_key(line, name);
    for (size_t i = 0; i < n; i++)
        append_count(line, i ? "," : "[", counts[i]);
    g_string_append_c(line, ']');
}

void record_to_line(const window_record *r, GString *lines) {
    size_t start = lines->len;
    char hex[DIGEST_HEX_SIZE];
    g_string_append_c(g_string_append(g_string_append(lines, LINE_START), digest_to_hex(hex, r->text)), '"');
    append_field(lines, "window", r->index);
    append_field(lines, "windows", r->n_windows);
    for (size_t i = 0; i < N_COUNTS; i++)
        if (r->counts[i])
            append_field(lines, count_names[i], r->counts[i]);
    const record_positions *p = &r->positions;
    if (p->last) {
        append_counts(lines, "positions", (const uint64_t[]){p->first, p->last}, 2);
        append_counts(lines, "position_micronats", p->micronats, position_bin(p->last) + 1);
    }
    for (size_t which = 0; r->blocks && which < (r->divergence_bins ? N_SERIES : 1); which++)
        append_counts(lines, block_names[which], r->blocks->sums[which], N_BLOCKS);
    if (r->divergence_bins) {
        g_string_append(lines, ",\"divergence_bins\":[");
        for (size_t i = 0; i < r->divergence_bins->len; i++)
            append_count(lines, i ? "," : "", g_array_index(r->divergence_bins, uint16_t, i));
        g_string_append_c(lines, ']');
    }
    journal_end_line(lines, start);
}

/* There may be tens of millions of records, all written by the function above. Reading just that form is many times
 * faster than building a JSON tree of each. */
typedef struct {
    const char *at, *end;
} scanner;

static bool take(scanner *s, const char *text) {
    size_t length = strlen(text);
    bool is_next = length <= (size_t)(s->end - s->at) && !memcmp(s->at, text, length);
    s->at += is_next ? length : 0;
    return is_next;
}

static bool take_key(scanner *s, const char *name) {
    scanner ahead = *s;
    bool is_next = take(&ahead, ",\"") && take(&ahead, name) && take(&ahead, "\":");
    *s = is_next ? ahead : *s;
    return is_next;
}

static bool take_count(scanner *s, uint64_t *count) {
    enum { MAX_DIGITS = 19 };
    const char *first = s->at;
    for (*count = 0; s->at < s->end && s->at - first < MAX_DIGITS && *s->at >= '0' && *s->at <= '9'; s->at++)
        *count = 10 * *count + (*s->at - '0');
    return s->at > first && *count <= COUNT_LIMIT;
}

static bool take_counts(scanner *s, uint64_t *counts, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (!take(s, i ? "," : "[") || !take_count(s, &counts[i]))
            return false;
    return take(s, "]");
}

static bool take_positions(scanner *s, record_positions *p) {
    uint64_t range[2];
    if (!take_counts(s, range, 2) || !range[0] || range[0] > range[1])
        return false;
    p->first = range[0];
    p->last = range[1];
    return take_key(s, "position_micronats") && take_counts(s, p->micronats, position_bin(p->last) + 1);
}

static bool take_bins(scanner *s, GArray *bins) {
    if (!take(s, "["))
        return false;
    for (uint64_t bin; !take(s, "]"); g_array_append_vals(bins, &(uint16_t){bin}, 1))
        if ((bins->len && !take(s, ",")) || !take_count(s, &bin) || bin > UINT16_MAX)
            return false;
    return true;
}

bool record_from_line(const char *line, size_t size_bytes, window_record *r) {
    scanner s = {line, line + size_bytes};
    if (!take(&s, LINE_START) || s.end - s.at < DIGEST_HEX_SIZE || !digest_from_hex(s.at, &r->text))
        return false;
    s.at += DIGEST_HEX_SIZE;
    if (!take_key(&s, "window") || !take_count(&s, &r->index) || !take_key(&s, "windows") ||
        !take_count(&s, &r->n_windows) || r->index >= r->n_windows)
        return false;
    for (size_t i = 0; i < N_COUNTS; i++)
        if (take_key(&s, count_names[i]) && !take_count(&s, &r->counts[i]))
            return false;
    if (take_key(&s, "positions") && !take_positions(&s, &r->positions))
        return false;
    for (size_t which = 0; which < N_SERIES && take_key(&s, block_names[which]); which++) {
        r->blocks = r->blocks ? r->blocks : g_new0(record_blocks, 1);
        if (!take_counts(&s, r->blocks->sums[which], N_BLOCKS))
            return false;
    }
    if (take_key(&s, "divergence_bins") &&
        !take_bins(&s, r->divergence_bins = g_array_new(FALSE, FALSE, sizeof(uint16_t))))
        return false;
    return take_key(&s, "check") || take(&s, "}");
}
