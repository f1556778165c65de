#include "tokenizer/pipeline.h"

#include "tokenizer/bpe.h"
#include "tokenizer/unigram.h"

/* NFKD makes 33 bytes of U+FDFA's three, and the byte table doubles them. */
enum { MAX_GROWTH = 32, GROWTH_ALLOWANCE_BYTES = 4096 };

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

/* One text on its way through the steps. */
typedef struct {
    const tokenizer *t;
    step_context context;
    GString *rewritten[TOKENIZER_MAX_STEPS]; /* Each step's latest result. */
    bool has_overflowed;
    word_sink out;
    bpe_encoder *bpe;
    unigram_encoder *unigram;
} passage;

static passage passage_start(const tokenizer *t, size_t text_size) {
    size_t max_piece_bytes = MIN(MAX_GROWTH * text_size + GROWTH_ALLOWANCE_BYTES, G_MAXINT32);
    return (passage){.t = t, .context = {.matcher = matcher_new(text_size), .max_piece_bytes = max_piece_bytes}};
}

static bool passage_end(passage *p, errbuf *err) {
    g_autoptr(matcher) m = p->context.matcher;
    for (size_t i = 0; i < p->t->n_steps; i++)
        if (p->rewritten[i])
            g_string_free(p->rewritten[i], TRUE);
    if (p->has_overflowed)
        return error_set(err, "the tokenizer's normalizers make the text larger than %zu bytes",
                         p->context.max_piece_bytes);
    return matcher_check(m, err);
}

static byte_span rewrite(passage *p, size_t index, byte_span text, bool starts_text) {
    if (!p->rewritten[index])
        p->rewritten[index] = g_string_sized_new(text.size);
    GString *out = p->rewritten[index];
    step_rewrite(&p->t->steps[index], &p->context, text, starts_text, out);
    p->has_overflowed |= out->len > p->context.max_piece_bytes;
    return (byte_span){out->str, p->has_overflowed ? 0 : out->len};
}

/* The token is looked for in normalized text, so its spelling is normalized too. */
static bool add_normalized_token(tokenizer *t, byte_span spelling, added_token token, errbuf *err) {
    passage p = passage_start(t, spelling.size);
    for (size_t i = 0; spelling.size && t->steps[i].rule.kind != STEP_ADDED_TOKENS; i++)
        spelling = rewrite(&p, i, spelling, true);
    added_set_add(t->normalized_tokens, spelling, token);
    return passage_end(&p, err);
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

static void encode_word(passage *p, byte_span word) {
    switch (p->t->model.method) {
    case WORDS_BY_MERGES: bpe_encode(p->bpe, word); break;
    case WORDS_BY_SCORES: unigram_encode(p->unigram, word); break;
    case WORDS_BY_LONGEST: word_model_encode_longest(&p->t->model, word, p->out); break;
    }
}

static void run_steps(passage *p, size_t first, byte_span text, bool starts_text);

/* Takes the added tokens out of text, and hands what lies between them to the step next. */
static void cut_at_tokens(passage *p, const added_set *tokens, size_t next, byte_span text, bool starts_text) {
    size_t done = 0;
    for (added_match match; added_set_search(tokens, text, done, p->out.parse_special, &match); done = match.end) {
        run_steps(p, next, span_between(text, done, match.start), starts_text && done == 0);
        g_array_append_val(p->out.ids, match.id);
        p->context.losses.uncoded_bytes += match.stripped_bytes;
    }
    run_steps(p, next, span_between(text, done, text.size), starts_text && done == 0);
}

static void run_steps(passage *p, size_t first, byte_span text, bool starts_text) {
    if (!text.size)
        return;
    if (first == p->t->n_steps) {
        encode_word(p, text);
        return;
    }
    const step *s = &p->t->steps[first];
    if (s->rule.kind == STEP_SPLIT) {
        splitter pieces = splitter_start(s, &p->context, text);
        for (byte_span piece; splitter_next(&pieces, &piece);)
            run_steps(p, first + 1, piece, starts_text && piece.bytes == text.bytes);
    } else if (s->rule.kind == STEP_ADDED_TOKENS) {
        cut_at_tokens(p, p->t->normalized_tokens, first + 1, text, starts_text);
    } else {
        run_steps(p, first + 1, rewrite(p, first, text, starts_text), starts_text);
    }
}

/* Where the marker stands for a space, one that the text itself holds cannot be told from a space. */
static size_t count_marker_bytes(byte_span text) {
    size_t size = strlen(WORD_MARKER), total = 0;
    const char *end = text.bytes + text.size;
    for (const char *at = text.bytes; (at = memchr(at, WORD_MARKER[0], end - at)); at += size)
        total += memcmp(at, WORD_MARKER, size) == 0 ? size : 0;
    return total;
}

bool tokenizer_encode(const tokenizer *t, const char *text, size_t size_bytes, tokenizer_options options, GArray *ids,
                      tokenizer_losses *losses, errbuf *err) {
    if (size_bytes > TOKENIZER_MAX_TEXT_BYTES)
        return error_set(err, "a document of more than %d bytes cannot be tokenized", TOKENIZER_MAX_TEXT_BYTES);
    byte_span whole = {size_bytes ? text : "", size_bytes};
    passage p = passage_start(t, size_bytes);
    tokenizer_losses *found = &p.context.losses;
    p.out = (word_sink){ids, &found->uncoded_bytes, options.parse_special && !t->splits_special};
    g_autoptr(bpe_encoder) bpe = bpe_encoder_new(&t->model, p.out);
    g_autoptr(unigram_encoder) unigram = unigram_encoder_new(&t->model, p.out);
    p.bpe = bpe;
    p.unigram = unigram;

    if (options.add_special)
        g_array_append_vals(ids, t->opening_ids->data, t->opening_ids->len);
    cut_at_tokens(&p, t->raw_tokens, 0, whole, true);
    if (options.add_special)
        g_array_append_vals(ids, t->closing_ids->data, t->closing_ids->len);

    if (t->model.marks_spaces)
        found->normalized_bytes += count_marker_bytes(whole);
    /* What one step has added, a later one may lose. */
    losses->uncoded_bytes += MIN(found->uncoded_bytes, size_bytes);
    losses->normalized_bytes += MIN(found->normalized_bytes, size_bytes);
    return passage_end(&p, err);
}
