#include "backend/completion.h"

/* vLLM sends this for minus infinity. */
static const double NO_PROBABILITY = -9999;

static size_t count_tokens(const completion *c) {
    size_t n = 0;
    for (size_t i = 0; i < c->n_windows; i++)
        n += c->windows[i].n_tokens;
    return n;
}

char *completion_request(const completion *c, const char *model_name) {
    g_autoptr(json_t) prompts = json_array();
    for (const window *w = c->windows; w < c->windows + c->n_windows; w++) {
        json_t *ids = json_array();
        for (size_t i = 0; i < w->n_tokens; i++)
            json_array_append_new(ids, json_integer(w->tokens[i]));
        json_array_append_new(prompts, ids);
    }
    /* No top_k or top_p: some versions apply them to the prompt, whose values then become infinite. */
    g_autoptr(json_t) request = json_pack("{ss sO sb si si si}", "model", model_name, "prompt",
                                          c->n_windows == 1 ? json_array_get(prompts, 0) : prompts, "echo", true,
                                          "logprobs", 1, "max_tokens", 1, "temperature", 0);
    return json_dumps(request, JSON_COMPACT);
}

/* A token comes back several times, with its spelling and its likeliest rival's. */
size_t completion_max_reply_bytes(const completion *c) {
    return (1 << 20) + 4096 * count_tokens(c);
}

static bool read_choice(const json_t *choice, const window *w, float *nats, errbuf *err) {
    const json_t *logprobs = json_object_get(choice, "logprobs"), *values = json_object_get(logprobs, "token_logprobs");
    if (json_object_get(logprobs, "content") && !values)
        return error_set(err, "the server gives log-probabilities for generated tokens only, as llama-server does; "
                              "use vLLM or SGLang, or give the GGUF file itself to -m");
    /* There is none for the first token, and the last is for the one token generated. */
    if (json_array_size(values) != w->n_tokens + 1)
        return error_set(err,
                         "the reply has %zu log-probabilities, not %zu; the server ignores \"echo\" or cuts prompts",
                         json_array_size(values), w->n_tokens + 1);
    if (!json_is_null(json_array_get(values, 0)))
        return error_set(err, "the reply scores the first token, so its values do not line up with the prompt");
    for (size_t i = 1; i < w->n_tokens; i++) {
        const json_t *value = json_array_get(values, i);
        double logprob = json_number_value(value);
        if (!json_is_number(value))
            return error_set(err, "the log-probability at position %zu is not a number", i);
        if (logprob > 0 || logprob <= NO_PROBABILITY)
            return error_set(err, "the log-probability at position %zu is %g, which no model gives", i, logprob);
        if (i >= w->first_target)
            nats[i - w->first_target] = 0 - logprob;
    }
    return true;
}

static const json_t *find_choice(const json_t *choices, size_t wanted) {
    for (size_t i = 0, index; i < json_array_size(choices); i++)
        if (json_to_size(json_object_get(json_array_get(choices, i), "index"), &index) && index == wanted)
            return json_array_get(choices, i);
    return NULL;
}

bool completion_read(const completion *c, const json_t *reply, errbuf *err) {
    const json_t *choices = json_object_get(reply, "choices");
    if (json_array_size(choices) != c->n_windows)
        return error_set(err, "the reply has %zu choices for %zu prompts", json_array_size(choices), c->n_windows);
    float *nats = c->nats;
    for (size_t i = 0; i < c->n_windows; i++) {
        const json_t *choice = find_choice(choices, i);
        if (!choice)
            return error_set(err, "the reply has no choice with index %zu", i);
        if (!read_choice(choice, &c->windows[i], nats, err))
            return false;
        nats += c->windows[i].n_tokens - c->windows[i].first_target;
    }
    size_t n_read = 0;
    json_to_size(json_object_get(json_object_get(reply, "usage"), "prompt_tokens"), &n_read);
    return n_read == count_tokens(c) ||
           error_set(err, "the server counted %zu prompt tokens, not %zu", n_read, count_tokens(c));
}
