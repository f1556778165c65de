#include "collect/words.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define RUN_FACTOR UINT64_C(0x9E3779B97F4A7C15)

enum { LETTER_FACTOR = 257, STANDS_ALONE = 1 << 24, N_TABULATED = 0x3000 };

/* 0 between words, else the letter in lower case. */
static uint32_t classify(gunichar c) {
    if (!g_unichar_isalnum(c) && !g_unichar_ismark(c))
        return 0;
    bool is_southeast_asian = (c >= 0xE00 && c < 0x10A0) || (c >= 0x1780 && c < 0x1800);
    bool is_kana_or_han = (c >= 0x3040 && c < 0xA000) || (c >= 0xF900 && c < 0xFB00) || c >= 0x20000;
    return g_unichar_tolower(c) | (is_southeast_asian || is_kana_or_han ? STANDS_ALONE : 0);
}

static const uint32_t *letter_table(void) {
    static uint32_t table[N_TABULATED];
    static gsize is_filled;
    if (g_once_init_enter(&is_filled)) {
        for (gunichar c = 0; c < N_TABULATED; c++)
            table[c] = classify(c);
        g_once_init_leave(&is_filled, 1);
    }
    return table;
}

typedef struct {
    const uint8_t *at, *end;
    uint64_t word; /* As far as it has come; 0 between words. */
} reader;

/* Reads until words is nearly full. Where a word ends cannot be predicted, so ASCII takes no branch on it. */
static size_t read_words(reader *r, uint64_t *words) {
    const uint32_t *table = letter_table();
    const uint8_t *at = r->at;
    uint64_t word = r->word;
    size_t n = 0;
    while (at < r->end && n < WORDS_BATCH - 2) {
        uint32_t letter;
        if (G_LIKELY(*at < 0x80)) {
            letter = table[*at++];
        } else {
            gunichar c = g_utf8_get_char((const char *)at);
            at = (const uint8_t *)g_utf8_next_char(at);
            if ((letter = c < N_TABULATED ? table[c] : classify(c)) & STANDS_ALONE) {
                words[n] = word;
                n += word != 0;
                word = letter;
                letter = 0;
            }
        }
        uint64_t goes_on = -(uint64_t)(letter != 0);
        words[n] = word;
        n += (word & ~goes_on) != 0;
        word = (word * LETTER_FACTOR + letter) & goes_on;
    }
    words[n] = word;
    *r = (reader){at, r->end, word};
    return n + (at >= r->end && word);
}

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return x ^ x >> 32;
}

size_t words_visit_runs(const char *text, size_t size_bytes, size_t run_words, run_visitor visit, void *data) {
    uint64_t window[WORDS_MAX_RUN + WORDS_BATCH], *words = window + run_words, hashes[WORDS_BATCH];
    memset(window, 0, run_words * sizeof *window);
    uint64_t run = 0, oldest_factor = 1;
    for (size_t i = 0; i < run_words; i++)
        oldest_factor *= RUN_FACTOR;
    size_t n_words = 0;
    for (reader r = {(const uint8_t *)text, (const uint8_t *)text + size_bytes, 0}; r.at < r.end;) {
        size_t n = read_words(&r, words), n_short = MIN(n, run_words - MIN(n_words + 1, run_words));
        for (size_t i = 0; i < n; i++) {
            words[i] = mix(words[i]);
            run = run * RUN_FACTOR + (words[i] - window[i] * oldest_factor);
            hashes[i] = mix(run);
        }
        if (n > n_short)
            visit(hashes + n_short, n - n_short, data);
        memmove(window, window + n, run_words * sizeof *window);
        n_words += n;
    }
    if (n_words && n_words < run_words)
        visit(&(uint64_t){mix(run)}, 1, data);
    return n_words;
}
