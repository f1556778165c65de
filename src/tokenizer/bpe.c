#include "tokenizer/bpe.h"

enum { MERGED_AWAY = -1 };

/* A token of the run. They form a list, which ends with one more symbol that only marks the run's end. */
typedef struct {
    int32_t id;
    uint32_t offset; /* Of its spelling in the run's text. */
    uint32_t previous, next;
} symbol;

/* A merge that was possible when it was noted: it still is, if the symbol after left still ends at end. */
typedef struct {
    float rank;
    uint32_t left, end;
    int32_t id;
} candidate;

/* A word is merged one run at a time, cut wherever no token could cross. That keeps the work small for the
 * tokenizers whose one word is the whole document. */
struct bpe_encoder {
    const word_model *model;
    word_sink out;
    GString *text; /* The spellings of the run's symbols. */
    symbol *symbols;
    candidate *heap;
    size_t n_symbols, n_candidates, capacity;
};

bpe_encoder *bpe_encoder_new(const word_model *model, word_sink out) {
    bpe_encoder *e = g_new(bpe_encoder, 1);
    *e = (bpe_encoder){.model = model, .out = out, .text = g_string_new(NULL)};
    return e;
}

void bpe_encoder_free(bpe_encoder *e) {
    g_string_free(e->text, TRUE);
    g_free(e->symbols);
    g_free(e->heap);
    g_free(e);
}

static bool comes_before(candidate a, candidate b) {
    return a.rank < b.rank || (a.rank == b.rank && a.left < b.left);
}

static void push_candidate(bpe_encoder *e, candidate added) {
    size_t at = e->n_candidates++;
    for (; at > 0 && comes_before(added, e->heap[(at - 1) / 2]); at = (at - 1) / 2)
        e->heap[at] = e->heap[(at - 1) / 2];
    e->heap[at] = added;
}

static candidate pop_candidate(bpe_encoder *e) {
    candidate first = e->heap[0], moved = e->heap[--e->n_candidates];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < e->n_candidates; at = child) {
        child += child + 1 < e->n_candidates && comes_before(e->heap[child + 1], e->heap[child]);
        if (!comes_before(e->heap[child], moved))
            break;
        e->heap[at] = e->heap[child];
    }
    e->heap[at] = moved;
    return first;
}

/* Notes the merge of this symbol with the next, if there is one. */
static void consider(bpe_encoder *e, uint32_t left) {
    const symbol *s = e->symbols;
    uint32_t right = s[left].next;
    if (right == e->n_symbols)
        return;
    candidate c = {.left = left, .end = s[right].next};
    byte_span joined = {e->text->str + s[left].offset, s[c.end].offset - s[left].offset};
    c.id = vocabulary_merge(e->model->vocabulary, joined, s[right].offset - s[left].offset, &c.rank);
    if (c.id >= 0)
        push_candidate(e, c);
}

static void apply(bpe_encoder *e, candidate c) {
    symbol *s = e->symbols;
    if (s[c.left].id == MERGED_AWAY || s[s[c.left].next].next != c.end)
        return;
    s[s[c.left].next].id = MERGED_AWAY;
    s[c.left].id = c.id;
    s[c.left].next = c.end;
    s[c.end].previous = c.left;
    consider(e, c.left);
    if (c.left > 0)
        consider(e, s[c.left].previous);
}

static void finish_run(bpe_encoder *e) {
    if (!e->n_symbols)
        return;
    e->symbols[e->n_symbols] = (symbol){.offset = e->text->len};
    for (uint32_t i = 0; i < e->n_symbols; i++)
        consider(e, i);
    while (e->n_candidates)
        apply(e, pop_candidate(e));
    for (uint32_t i = 0; i < e->n_symbols; i = e->symbols[i].next)
        g_array_append_val(e->out.ids, e->symbols[i].id);
    e->n_symbols = 0;
    g_string_truncate(e->text, 0);
}

static void add_symbol(bpe_encoder *e, int32_t id, byte_span spelling) {
    if (e->n_symbols && !vocabulary_may_join(e->model->vocabulary, (byte_span){e->text->str, e->text->len}, spelling))
        finish_run(e);
    if (e->n_symbols + 1 >= e->capacity) {
        e->capacity = MAX(2 * e->capacity, 32);
        e->symbols = g_renew(symbol, e->symbols, e->capacity);
        /* Each merge takes one candidate and notes at most two. */
        e->heap = g_renew(candidate, e->heap, 2 * e->capacity);
    }
    e->symbols[e->n_symbols] = (symbol){id, e->text->len, e->n_symbols - 1, e->n_symbols + 1};
    e->n_symbols++;
    for (size_t i = 0; i < spelling.size; i++)
        g_string_append_c(e->text, spelling.bytes[i]);
}

/* Adds a token for each byte of the character, or nothing if one of them is missing. */
static bool add_byte_symbols(bpe_encoder *e, byte_span character) {
    int32_t ids[4] = {0};
    for (size_t i = 0; i < character.size; i++)
        if ((ids[i] = word_model_byte_token(e->model, character.bytes[i])) < 0)
            return false;
    for (size_t i = 0; i < character.size; i++)
        add_symbol(e, ids[i], vocabulary_spelling(e->model->vocabulary, ids[i]));
    return true;
}

static void lose_character(bpe_encoder *e, byte_span character, bool follows_lost_one) {
    const word_model *m = e->model;
    *e->out.uncoded_bytes += word_model_text_bytes(m, character);
    if (m->unknown >= 0 && !(m->fuses_unknowns && follows_lost_one)) {
        finish_run(e);
        g_array_append_val(e->out.ids, m->unknown);
    }
}

static void merge_word(bpe_encoder *e, byte_span word) {
    const word_model *m = e->model;
    bool was_lost = false;
    for (size_t at = 0; at < word.size;) {
        byte_span character = span_character(word, at);
        at += character.size;
        int32_t id = vocabulary_find(m->vocabulary, character);
        bool is_lost = id < 0 && !(m->falls_back && add_byte_symbols(e, character));
        if (id >= 0)
            add_symbol(e, id, character);
        else if (is_lost)
            lose_character(e, character, was_lost);
        was_lost = is_lost;
    }
    finish_run(e);
}

/* Most words are one token. The merges need to show only once that they lead to it. */
void bpe_encode(bpe_encoder *e, byte_span word) {
    vocabulary *v = e->model->vocabulary;
    int32_t whole = word.size <= VOCABULARY_MAX_TOKEN_BYTES ? vocabulary_find(v, word) : -1;
    if (whole >= 0 && (e->model->takes_whole_words || vocabulary_is_reached(v, whole))) {
        g_array_append_val(e->out.ids, whole);
        return;
    }
    size_t n_ids = e->out.ids->len, uncoded_bytes = *e->out.uncoded_bytes;
    merge_word(e, word);
    if (e->out.ids->len == n_ids + 1 && g_array_index(e->out.ids, int32_t, n_ids) == whole &&
        *e->out.uncoded_bytes == uncoded_bytes)
        vocabulary_note_reached(v, whole);
}
