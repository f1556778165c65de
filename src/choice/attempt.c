#include "choice/attempt.h"

#include <math.h>
#include <string.h>

#include "choice/python.h"

void attempt_clear(attempt *a) {
    g_clear_pointer(&a->tokens, g_array_unref);
    g_clear_pointer(&a->windows, g_free);
    g_clear_pointer(&a->costs, g_free);
}

/* The harness takes a text that spells the prefix to have it already. */
static bool encode(const scored_model *s, const char *text, size_t size_bytes, GArray *ids, errbuf *err) {
    const char *first = s->prefix->len ? tokenizer_spelling(s->tokenizer, scored_model_first_prefix(s)) : NULL;
    g_array_set_size(ids, 0);
    if (!first || !g_str_has_prefix(text, first))
        g_array_append_vals(ids, s->prefix->data, s->prefix->len);
    return tokenizer_encode(s->tokenizer, text, size_bytes, (tokenizer_options){.parse_special = true}, ids,
                            &(tokenizer_losses){0}, err);
}

/* A choice's tokens are those of the joined text, from the number that the context has alone. */
static bool add_choice(attempt *a, size_t choice, const GArray *before, const GArray *joined, size_t context,
                       errbuf *err) {
    size_t n_own = joined->len - MIN(before->len, joined->len);
    if (!before->len || !n_own)
        return error_set(err, "the tokenizer gives %s no token", n_own ? "the question" : "a choice");
    if (n_own > context)
        return error_set(err, "a choice of %zu tokens is longer than the context of %zu", n_own, context);
    size_t n_before = MIN(before->len, context + 1 - n_own);
    g_array_append_vals(a->tokens, &g_array_index(before, int32_t, before->len - n_before), n_before);
    g_array_append_vals(a->tokens, &g_array_index(joined, int32_t, before->len), n_own);
    a->windows[choice] = (window){NULL, n_before + n_own, n_before};
    a->costs[choice] = (choice_cost){0, n_own, n_before < before->len};
    return true;
}

bool attempt_encode(attempt *a, const prompt *p, const scored_model *s, size_t context, errbuf *err) {
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autoptr(GArray) joined = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autoptr(GString) text = g_string_append_c(g_string_new(p->context->str), ' ');
    a->tokens = g_array_new(FALSE, FALSE, sizeof(int32_t));
    a->windows = g_new(window, p->choices->len);
    bool ok = encode(s, text->str, python_stripped_length(text->str, text->len), before, err);
    for (guint i = 0; ok && i < p->choices->len; i++) {
        g_string_append(g_string_truncate(text, p->context->len + 1), p->choices->pdata[i]);
        ok = encode(s, text->str, text->len, joined, err) && add_choice(a, i, before, joined, context, err);
    }
    for (size_t i = 0, offset = 0; ok && i < p->choices->len; offset += a->windows[i++].n_tokens)
        a->windows[i].tokens = &g_array_index(a->tokens, int32_t, offset);
    return ok || error_at(err, "%s", p->place);
}

bool attempt_take_losses(attempt *a, const prompt *p, const float **nats, errbuf *err) {
    for (choice_cost *cost = a->costs; cost < a->costs + p->choices->len; cost++) {
        for (size_t i = 0; i < cost->n_tokens; i++)
            cost->nats += *(*nats)++;
        if (!isfinite(cost->nats))
            return error_set(err, "%s: a choice's loss is not a finite number; the weights are damaged, or overflow",
                             p->place);
    }
    g_clear_pointer(&a->tokens, g_array_unref);
    return true;
}

/* The first of equals wins. */
bool attempt_is_right(const attempt *a, const prompt *p, accuracy_kind kind) {
    size_t best = 0;
    double least = INFINITY;
    for (guint i = 0; i < p->choices->len; i++) {
        long n_characters = kind == ACCURACY_NORMALIZED ? g_utf8_strlen(p->choices->pdata[i], -1) : 1;
        double cost = n_characters ? a->costs[i].nats / (double)n_characters : INFINITY;
        best = cost < least ? i : best;
        least = fmin(least, cost);
    }
    return best == p->right;
}
