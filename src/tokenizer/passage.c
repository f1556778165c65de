#include "tokenizer/passage.h"

#include "tokenizer/bpe.h"
#include "tokenizer/unigram.h"

/* NFKD makes 33 bytes of U+FDFA's three, and the byte table doubles them. */
enum { MAX_GROWTH = 32, GROWTH_ALLOWANCE_BYTES = 4096 };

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

bool passage_normalize(const tokenizer *t, byte_span text, GString *out, errbuf *err) {
    passage p = passage_start(t, text.size);
    for (size_t i = 0; text.size && t->steps[i].rule.kind != STEP_ADDED_TOKENS; i++)
        text = rewrite(&p, i, text, true);
    g_string_append_len(out, text.bytes, text.size);
    return passage_end(&p, err);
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
