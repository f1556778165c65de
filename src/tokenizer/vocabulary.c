#include "tokenizer/vocabulary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ANY_SPLIT = 0, NEIGHBOUR_BITS = 22 };

typedef struct {
    uint32_t offset; /* Into spellings; 0 for an id that is not in use. */
    uint32_t size;
    uint32_t last_merge; /* Into merges; 0 for none. */
} token;

typedef struct {
    float rank;
    uint32_t left_size; /* Or ANY_SPLIT. */
    uint32_t previous;  /* Another merge that makes the same token. */
} merge;

typedef struct {
    uint32_t hash, id_plus_one;
} slot;

struct vocabulary {
    GString *spellings;
    GArray *tokens, *merges;
    /* Open addressing: tokenizing takes over a tenth longer with GHashTable. */
    slot *slots;
    size_t slot_mask;
    uint8_t *neighbours;      /* One bit for the hash of each two characters that stand side by side in a token. */
    _Atomic bool *is_reached; /* By id. */
};

vocabulary *vocabulary_new(void) {
    vocabulary *v = g_new0(vocabulary, 1);
    v->spellings = g_string_new_len("", 1);
    v->tokens = g_array_new(FALSE, TRUE, sizeof(token));
    v->merges = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(merge)), 1);
    return v;
}

void vocabulary_free(vocabulary *v) {
    if (!v)
        return;
    g_string_free(v->spellings, TRUE);
    g_array_unref(v->tokens);
    g_array_unref(v->merges);
    g_free(v->slots);
    g_free(v->neighbours);
    g_free((void *)v->is_reached);
    g_free(v);
}

static token *token_at(const vocabulary *v, size_t id) {
    return &g_array_index(v->tokens, token, id);
}

size_t vocabulary_size(const vocabulary *v) {
    return v->tokens->len;
}

byte_span vocabulary_spelling(const vocabulary *v, int32_t id) {
    if (id < 0 || (guint)id >= v->tokens->len || !token_at(v, id)->offset)
        return (byte_span){0};
    return (byte_span){v->spellings->str + token_at(v, id)->offset, token_at(v, id)->size};
}

static bool is_spelled(const vocabulary *v, int32_t id, byte_span spelling) {
    byte_span own = vocabulary_spelling(v, id);
    return own.bytes && span_equal(own, spelling);
}

bool vocabulary_set(vocabulary *v, int64_t id, byte_span spelling, errbuf *err) {
    if (id < 0 || id >= VOCABULARY_MAX_TOKENS)
        return error_set(err, "token id %" G_GINT64_FORMAT " is not from 0 to %d", id, VOCABULARY_MAX_TOKENS - 1);
    if (spelling.size > VOCABULARY_MAX_TOKEN_BYTES)
        return error_set(err, "token %d is longer than %d bytes", (int)id, VOCABULARY_MAX_TOKEN_BYTES);
    if (v->spellings->len > G_MAXINT32)
        return error_set(err, "the vocabulary is larger than 2 GB");
    if (is_spelled(v, id, spelling))
        return true;
    if (id >= v->tokens->len)
        g_array_set_size(v->tokens, id + 1);
    token_at(v, id)->offset = v->spellings->len;
    token_at(v, id)->size = spelling.size;
    g_string_append_c(g_string_append_len(v->spellings, spelling.bytes, spelling.size), '\0');
    return true;
}

static uint32_t hash_of(byte_span spelling) {
    return XXH3_64bits(spelling.bytes, spelling.size);
}

/* The slot that holds spelling, or the empty one where it belongs. */
static slot *slot_for(const vocabulary *v, byte_span spelling, uint32_t hash) {
    for (size_t i = hash;; i++) {
        slot *s = &v->slots[i & v->slot_mask];
        if (!s->id_plus_one || (s->hash == hash && is_spelled(v, s->id_plus_one - 1, spelling)))
            return s;
    }
}

int32_t vocabulary_find(const vocabulary *v, byte_span spelling) {
    return (int32_t)slot_for(v, spelling, hash_of(spelling))->id_plus_one - 1;
}

/* Packs the bytes of the character at *at into one number, and moves past it. */
static uint32_t take_character(byte_span text, size_t *at) {
    uint32_t packed = 0;
    do
        packed = packed << 8 | (uint8_t)text.bytes[(*at)++];
    while (!span_is_boundary(text, *at));
    return packed;
}

static size_t neighbour_bit(uint32_t left, uint32_t right) {
    return ((uint64_t)left << 32 | right) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - NEIGHBOUR_BITS);
}

static void note_neighbours(vocabulary *v, byte_span spelling) {
    size_t at = 0;
    for (uint32_t left = take_character(spelling, &at), right; at < spelling.size; left = right) {
        right = take_character(spelling, &at);
        size_t bit = neighbour_bit(left, right);
        v->neighbours[bit / 8] |= 1 << bit % 8;
    }
}

bool vocabulary_may_join(const vocabulary *v, byte_span left, byte_span right) {
    size_t left_at = left.size - 1, right_at = 0;
    while (left_at > 0 && !span_is_boundary(left, left_at))
        left_at--;
    size_t bit = neighbour_bit(take_character(left, &left_at), take_character(right, &right_at));
    return v->neighbours[bit / 8] >> bit % 8 & 1;
}

void vocabulary_index(vocabulary *v) {
    v->slot_mask = ((size_t)1 << g_bit_storage(v->tokens->len + v->tokens->len / 2)) - 1;
    v->slots = g_new0(slot, v->slot_mask + 1);
    v->neighbours = g_malloc0((1 << NEIGHBOUR_BITS) / 8);
    v->is_reached = g_malloc0_n(v->tokens->len, sizeof *v->is_reached);
    for (guint id = 0; id < v->tokens->len; id++) {
        byte_span spelling = vocabulary_spelling(v, id);
        if (!spelling.size)
            continue;
        uint32_t hash = hash_of(spelling);
        *slot_for(v, spelling, hash) = (slot){hash, id + 1};
        note_neighbours(v, spelling);
    }
}

static merge *merge_for(const vocabulary *v, int32_t id, size_t left_size) {
    for (uint32_t i = token_at(v, id)->last_merge; i; i = g_array_index(v->merges, merge, i).previous) {
        merge *m = &g_array_index(v->merges, merge, i);
        if (m->left_size == left_size || m->left_size == ANY_SPLIT)
            return m;
    }
    return NULL;
}

static void file_merge(vocabulary *v, int32_t id, size_t left_size, float rank) {
    merge added = {rank, left_size, token_at(v, id)->last_merge};
    /* A repeated merge takes its later rank, as in Hugging Face's tokenizers, and must not lengthen the list. */
    merge *repeated = merge_for(v, id, left_size);
    if (repeated)
        repeated->rank = rank;
    else
        token_at(v, id)->last_merge = v->merges->len;
    g_array_append_val(v->merges, added);
}

bool vocabulary_add_merge(vocabulary *v, byte_span joined, size_t left_size, errbuf *err) {
    if (v->merges->len > VOCABULARY_MAX_MERGES)
        return error_set(err, "there are more than %d merges", VOCABULARY_MAX_MERGES);
    if (left_size == 0 || left_size >= joined.size)
        return error_set(err, "merge %u is not two tokens", v->merges->len);
    int32_t id = vocabulary_find(v, joined);
    if (id < 0)
        return error_set(err, "merge %u makes \"%.*s\", which is not in the vocabulary", v->merges->len,
                         (int)MIN(joined.size, 100), joined.bytes);
    file_merge(v, id, left_size, v->merges->len);
    return true;
}

void vocabulary_add_score(vocabulary *v, int32_t id, float score) {
    file_merge(v, id, ANY_SPLIT, -score);
}

int32_t vocabulary_merge(const vocabulary *v, byte_span joined, size_t left_size, float *rank) {
    int32_t id = vocabulary_find(v, joined);
    const merge *m = id < 0 ? NULL : merge_for(v, id, left_size);
    if (!m)
        return -1;
    *rank = m->rank;
    return id;
}

void vocabulary_note_reached(vocabulary *v, int32_t id) {
    v->is_reached[id] = true;
}

bool vocabulary_is_reached(const vocabulary *v, int32_t id) {
    return v->is_reached[id];
}

digest vocabulary_digest(const vocabulary *v) {
    digest tokens = digest_join(digest_of(v->spellings->str, v->spellings->len),
                                digest_of(v->tokens->data, v->tokens->len * sizeof(token)));
    return digest_join(tokens, digest_of(v->merges->data, v->merges->len * sizeof(merge)));
}
