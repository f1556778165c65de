#include "tokenizer/unigram.h"

enum { UNKNOWN = -1 };

/* The best way to reach a byte of the word. */
typedef struct {
    double score;
    int32_t id;    /* Of its last token. */
    uint32_t size; /* Of that token; 0 until there is a way. */
} way;

/* A word is settled one run at a time, cut wherever no token crosses, since one word may be the whole document. */
struct unigram_encoder {
    const word_model *model;
    word_sink out;
    GArray *ways;      /* By the offset in the run. */
    GArray *ends;      /* Of the best way's tokens, the last first. */
    byte_span unknown; /* The latest characters that have no token. */
};

unigram_encoder *unigram_encoder_new(const word_model *model, word_sink out) {
    unigram_encoder *e = g_new(unigram_encoder, 1);
    *e = (unigram_encoder){.model = model,
                           .out = out,
                           .ways = g_array_new(FALSE, TRUE, sizeof(way)),
                           .ends = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return e;
}

void unigram_encoder_free(unigram_encoder *e) {
    g_array_unref(e->ways);
    g_array_unref(e->ends);
    g_free(e);
}

static way *way_to(const unigram_encoder *e, size_t offset) {
    return &g_array_index(e->ways, way, offset);
}

static void offer(unigram_encoder *e, size_t start, size_t size, int32_t id, double score) {
    if (start + size >= e->ways->len)
        g_array_set_size(e->ways, start + size + 1);
    way *best = way_to(e, start + size), offered = {way_to(e, start)->score + score, id, size};
    if (!best->size || offered.score > best->score)
        *best = offered;
}

static bool add_byte_tokens(unigram_encoder *e, byte_span text) {
    size_t n_ids = e->out.ids->len;
    for (size_t i = 0; i < text.size; i++) {
        int32_t id = word_model_byte_token(e->model, text.bytes[i]);
        if (id < 0) {
            g_array_set_size(e->out.ids, n_ids);
            return false;
        }
        g_array_append_val(e->out.ids, id);
    }
    return true;
}

static void finish_unknown(unigram_encoder *e) {
    const word_model *m = e->model;
    if (e->unknown.size && !(m->falls_back && add_byte_tokens(e, e->unknown))) {
        *e->out.uncoded_bytes += word_model_text_bytes(m, e->unknown);
        if (m->unknown >= 0)
            g_array_append_val(e->out.ids, m->unknown);
    }
    e->unknown.size = 0;
}

static void finish_run(unigram_encoder *e, byte_span run) {
    g_array_set_size(e->ends, 0);
    for (uint32_t end = run.size; end; end -= way_to(e, end)->size)
        g_array_append_val(e->ends, end);
    for (size_t i = e->ends->len; i--;) {
        uint32_t end = g_array_index(e->ends, uint32_t, i);
        way last = *way_to(e, end);
        if (last.id == UNKNOWN || last.id == e->model->unknown) {
            size_t size = e->unknown.size + last.size;
            e->unknown = (byte_span){run.bytes + end - size, size};
        } else {
            finish_unknown(e);
            g_array_append_val(e->out.ids, last.id);
        }
    }
    /* The sum goes on, so that it rounds and breaks ties as it would without the cut. */
    way_to(e, 0)->score = way_to(e, run.size)->score;
    g_array_set_size(e->ways, 1);
}

void unigram_encode(unigram_encoder *e, byte_span word) {
    const word_model *m = e->model;
    g_array_set_size(e->ways, 1);
    way_to(e, 0)->score = 0;
    for (size_t at = 0; at < word.size;) {
        size_t character_size = span_character(word, at).size;
        bool has_own_token = false;
        for (trie_walk found = {0}; trie_next(m->pieces, span_between(word, at, word.size), &found);) {
            if (m->is_control[found.value] && !e->out.parse_special)
                continue;
            offer(e, at, found.size, found.value, g_array_index(m->scores, double, found.value));
            has_own_token |= found.size == character_size;
        }
        if (!has_own_token)
            offer(e, at, character_size, UNKNOWN, m->unknown_score);
        at += character_size;
        if (at + 1 == e->ways->len) {
            finish_run(e, span_between(word, 0, at));
            word = span_between(word, at, word.size);
            at = 0;
        }
    }
    finish_unknown(e);
}
