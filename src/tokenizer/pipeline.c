#include "tokenizer/pipeline.h"

#include "tokenizer/passage.h"

tokenizer *pipeline_new(void) {
    tokenizer *t = g_new0(tokenizer, 1);
    t->model = (word_model){
        .vocabulary = vocabulary_new(), .unknown = -1, .scores = g_array_new(FALSE, FALSE, sizeof(double))};
    t->added_tokens = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    t->added_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    t->raw_tokens = added_set_new();
    t->normalized_tokens = added_set_new();
    t->opening_ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    t->closing_ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    t->prefix = g_array_new(FALSE, FALSE, sizeof(int32_t));
    t->bos = t->models_bos = t->eos = -1;
    return t;
}

void tokenizer_close(tokenizer *t) {
    if (!t)
        return;
    for (size_t i = 0; i < t->n_steps; i++)
        step_clear(&t->steps[i]);
    vocabulary_free(t->model.vocabulary);
    trie_free(t->model.pieces);
    g_array_unref(t->model.scores);
    g_free(t->model.is_control);
    g_hash_table_unref(t->added_tokens);
    g_hash_table_unref(t->added_ids);
    added_set_free(t->raw_tokens);
    added_set_free(t->normalized_tokens);
    g_array_unref(t->opening_ids);
    g_array_unref(t->closing_ids);
    g_array_unref(t->prefix);
    g_free(t);
}

bool pipeline_insert_step(tokenizer *t, size_t index, step_rule rule, errbuf *err) {
    if (t->n_steps == TOKENIZER_MAX_STEPS)
        return error_set(err, "the normalizers and pre-tokenizers take more than %d steps", TOKENIZER_MAX_STEPS);
    step *added = &t->steps[index];
    memmove(added + 1, added, (t->n_steps++ - index) * sizeof *added);
    if (!step_init(added, rule, err))
        return false;
    t->model.is_byte_level |= rule.kind == STEP_BYTES;
    t->model.marks_spaces |= step_marks_spaces(added);
    return true;
}

bool pipeline_add_step(tokenizer *t, step_rule rule, errbuf *err) {
    return pipeline_insert_step(t, t->n_steps, rule, err);
}

void pipeline_remove_step(tokenizer *t, size_t index) {
    step_clear(&t->steps[index]);
    memmove(&t->steps[index], &t->steps[index + 1], (--t->n_steps - index) * sizeof *t->steps);
}

bool pipeline_add_token(tokenizer *t, byte_span spelling, added_token token, errbuf *err) {
    if (!vocabulary_set(t->model.vocabulary, token.id, spelling, err))
        return false;
    g_hash_table_insert(t->added_tokens, GINT_TO_POINTER(token.id), g_memdup2(&token, sizeof token));
    if (spelling.size)
        g_hash_table_insert(t->added_ids, g_strdup(tokenizer_spelling(t, token.id)), GINT_TO_POINTER(token.id));
    return true;
}

/* The token is looked for in normalized text, so its spelling is normalized too. */
static bool add_normalized_token(tokenizer *t, byte_span spelling, added_token token, errbuf *err) {
    g_autoptr(GString) normalized = g_string_new(NULL);
    if (!passage_normalize(t, spelling, normalized, err))
        return false;
    added_set_add(t->normalized_tokens, (byte_span){normalized->str, normalized->len}, token);
    return true;
}

/* Part of a character would leave pieces that are not UTF-8. */
static bool is_whole_characters(byte_span spelling) {
    for (const char *end; !g_utf8_validate_len(spelling.bytes, spelling.size, &end);) {
        if (*end)
            return false;
        spelling = span_between(spelling, end + 1 - spelling.bytes, spelling.size);
    }
    return true;
}

/* SentencePiece scores a character that has no token 10 below the lowest token. */
static void index_pieces(tokenizer *t) {
    word_model *m = &t->model;
    bool has_scores = m->method == WORDS_BY_SCORES;
    size_t n_pieces = has_scores ? m->scores->len : vocabulary_size(m->vocabulary);
    m->pieces = trie_new();
    m->is_control = g_new0(bool, n_pieces);
    m->unknown_score = G_MAXDOUBLE;
    for (size_t id = 0; id < n_pieces; id++) {
        byte_span spelling = vocabulary_spelling(m->vocabulary, id);
        const added_token *added = pipeline_added_token(t, id);
        m->is_control[id] = (added && added->is_special) || (int32_t)id == m->unknown;
        if (spelling.size && is_whole_characters(spelling) && (has_scores || !added))
            trie_add(m->pieces, spelling, id);
        if (has_scores)
            m->unknown_score = MIN(m->unknown_score, g_array_index(m->scores, double, id) - 10);
    }
    for (int byte = 0, id; m->falls_back && byte < 256; byte++)
        if ((id = word_model_byte_token(m, (char)byte)) >= 0)
            m->is_control[id] = true;
}

bool pipeline_finish(tokenizer *t, errbuf *err) {
    if (t->model.method != WORDS_BY_MERGES)
        index_pieces(t);
    GHashTableIter tokens;
    g_hash_table_iter_init(&tokens, t->added_tokens);
    for (added_token *token; g_hash_table_iter_next(&tokens, NULL, (gpointer *)&token);) {
        byte_span spelling = vocabulary_spelling(t->model.vocabulary, token->id);
        if (!is_whole_characters(spelling))
            continue;
        if (!token->is_normalized)
            added_set_add(t->raw_tokens, spelling, *token);
        else if (!add_normalized_token(t, spelling, *token, err))
            return false;
    }
    added_set_index(t->raw_tokens);
    added_set_index(t->normalized_tokens);
    return true;
}
