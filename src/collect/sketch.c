#include "collect/sketch.h"

#include <string.h>

#include "collect/words.h"

enum { RUN_WORDS = 5 };

static void insert(sketch *s, uint32_t hash) {
    size_t place = 0;
    for (size_t step = SKETCH_SIZE / 2; step; step /= 2)
        place += place + step <= s->n && s->least[place + step - 1] < hash ? step : 0;
    if (place < s->n && s->least[place] == hash)
        return;
    s->n += s->n < SKETCH_SIZE;
    memmove(s->least + place + 1, s->least + place, (s->n - 1 - place) * sizeof hash);
    s->least[place] = hash;
}

static void offer(const uint64_t *hashes, size_t n_hashes, void *data) {
    sketch *s = data;
    for (size_t i = 0; i < n_hashes; i++)
        if (s->n < SKETCH_SIZE || (uint32_t)hashes[i] < s->least[SKETCH_SIZE - 1])
            insert(s, (uint32_t)hashes[i]);
}

void sketch_take(sketch *s, const char *text, size_t size_bytes) {
    *s = (sketch){0};
    s->n_words = words_visit_runs(text, size_bytes, RUN_WORDS, offer, s);
}

double sketch_likeness(const sketch *a, const sketch *b) {
    size_t i = 0, j = 0, n_either = 0, n_both = 0;
    /* Past the end of a full sketch, nothing is known of its text. */
    for (; i < SKETCH_SIZE && j < SKETCH_SIZE && (i < a->n || j < b->n); n_either++) {
        uint64_t x = i < a->n ? a->least[i] : UINT64_MAX, y = j < b->n ? b->least[j] : UINT64_MAX;
        n_both += x == y;
        i += x <= y;
        j += y <= x;
    }
    return n_either ? (double)n_both / (double)n_either : 0;
}
