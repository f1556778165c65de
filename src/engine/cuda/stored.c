#include "engine/cuda/stored.h"

#include <string.h>

enum { PART_ALIGNMENT_BYTES = 256 };

typedef struct {
    size_t first_byte, size_bytes;
} byte_range;

typedef struct {
    byte_range parts[STORAGE_N_PARTS];
    size_t size_bytes;
    card_key key;
} selection;

size_t stored_bytes(const tensor *t) {
    storage s = tensor_storage(t);
    size_t size_bytes = 0;
    for (size_t i = 0; i < STORAGE_N_PARTS; i++)
        size_bytes += s.parts[i].bytes ? s.parts[i].size_bytes : 0;
    return size_bytes;
}

static bool scales_lie_by_rows(const storage *s) {
    return s->block_rows ? s->block_rows == 1 && s->scale_group_stride == 1 : s->n_columns % s->block_columns == 0;
}

/* A part that does not hold its rows one after another is taken whole. */
static byte_range select_part(const tensor *t, const storage *s, storage_role role, size_t first_row, size_t n_rows) {
    size_t size_bytes = s->parts[role].bytes ? s->parts[role].size_bytes : 0;
    bool is_by_rows = role == STORAGE_VALUES ? !s->codes.runs_down && s->codes.word_stride <= 1
                                             : role == STORAGE_SCALES && size_bytes && scales_lie_by_rows(s);
    if (!is_by_rows || size_bytes % t->n_rows)
        return (byte_range){0, size_bytes};
    return (byte_range){size_bytes / t->n_rows * first_row, size_bytes / t->n_rows * n_rows};
}

static selection select_rows(const tensor *t, const storage *s, size_t first_row, size_t n_rows) {
    selection chosen = {.key = CARD_KEY((size_t)t)};
    for (storage_role role = 0; role < STORAGE_N_PARTS; role++) {
        byte_range range = chosen.parts[role] = select_part(t, s, role, first_row, n_rows);
        chosen.size_bytes += round_up(range.size_bytes, PART_ALIGNMENT_BYTES);
        chosen.key.words[chosen.key.n_words++] = range.first_byte;
        chosen.key.words[chosen.key.n_words++] = range.size_bytes;
    }
    return chosen;
}

void stored_rows_fetch(stored_rows *s, card *c, const tensor *t, size_t first_row, size_t n_rows, stored_plan plan) {
    storage on_host = tensor_storage(t);
    selection chosen = select_rows(t, &on_host, first_row, n_rows), whole = select_rows(t, &on_host, 0, t->n_rows);
    if (s->buffer && !memcmp(&s->key, &chosen.key, sizeof s->key))
        return;
    stored_rows_clear(s);
    *s = (stored_rows){c, on_host, card_find_weights(c, &whole.key), chosen.key};
    /* A tied output matrix finds the embeddings. */
    if (s->buffer)
        chosen = whole;
    else
        s->buffer = card_find_weights(c, &chosen.key);
    bool is_there = s->buffer;
    if (!s->buffer && plan.may_stay)
        s->buffer = card_keep_weights(c, &chosen.key, chosen.size_bytes);
    if (!s->buffer && !plan.may_pass)
        return;
    if (!s->buffer)
        s->buffer = card_begin_passage(c, chosen.size_bytes);

    char *next = s->buffer->bytes;
    for (storage_role role = 0; role < STORAGE_N_PARTS; role++) {
        byte_range range = chosen.parts[role];
        if (!range.size_bytes)
            continue;
        if (!is_there)
            card_upload(c, next, on_host.parts[role].bytes + range.first_byte, range.size_bytes);
        s->storage.parts[role].bytes = (const uint8_t *)next - range.first_byte;
        next += round_up(range.size_bytes, PART_ALIGNMENT_BYTES);
    }
    if (!is_there)
        tensor_release_rows(t, first_row, n_rows);
}

void stored_rows_clear(stored_rows *s) {
    if (s->buffer)
        card_end_passage(s->card, s->buffer);
    *s = (stored_rows){0};
}
