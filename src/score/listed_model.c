#include "score/listed_model.h"

void listed_model_close(listed_model *listed) {
    g_clear_pointer(&listed->scored, scored_model_close);
}

static void listed_model_clear(void *data) {
    listed_model *listed = data;
    listed_model_close(listed);
    g_array_unref(listed->chunks);
}

GArray *listed_models_new(const run_request *request) {
    GArray *models = g_array_new(FALSE, FALSE, sizeof(listed_model));
    g_array_set_clear_func(models, listed_model_clear);
    for (size_t i = 0; i < request->models->len; i++) {
        listed_model listed = {.id = g_array_index(request->models, named_source, i),
                               .chunks = g_array_new(FALSE, FALSE, sizeof(size_t))};
        if (!g_file_test(listed.id.source, G_FILE_TEST_EXISTS))
            listed.baseline = baseline_named(listed.id.source);
        g_array_append_vals(listed.chunks, request->chunks->data, request->chunks->len);
        if (!listed.chunks->len && request->scoring.protocol->chunk)
            g_array_append_val(listed.chunks, request->scoring.protocol->chunk);
        g_array_append_val(models, listed);
    }
    return models;
}

static bool check_context(const listed_model *listed, const scored_model *s, const char *whose, errbuf *err) {
    for (size_t i = 0; i < listed->chunks->len; i++) {
        size_t chunk = g_array_index(listed->chunks, size_t, i), context = s->scorer->context;
        if (chunk > context || !chunk)
            return error_usage(err, "a chunk of %zu tokens is longer than %s context of %zu; use --chunk %zu or less",
                               chunk, whose, context, context);
    }
    return true;
}

bool listed_model_open(listed_model *listed, const run_request *request, const scored_model_options *options,
                       const scored_model *reference, errbuf *err) {
    if (listed->baseline || listed->scored)
        return true;
    if (!(listed->scored = scored_model_open(listed->id.source, options, err)))
        return false;
    if (!listed->chunks->len)
        g_array_append_val(listed->chunks, listed->scored->scorer->context);
    return check_context(listed, listed->scored, request->scoring.server ? "the server's" : "the model's", err) &&
           (!reference || check_context(listed, reference, "the reference model's", err));
}

static bool holds(const GArray *chunks, size_t chunk) {
    for (size_t i = 0; i < chunks->len; i++)
        if (g_array_index(chunks, size_t, i) == chunk)
            return true;
    return false;
}

void listed_models_share_chunks(GArray *models) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < models->len; i++) {
        const GArray *own = g_array_index(models, listed_model, i).chunks;
        for (size_t k = 0; k < own->len; k++)
            if (!holds(all, g_array_index(own, size_t, k)))
                g_array_append_val(all, g_array_index(own, size_t, k));
    }
    if (!all->len)
        g_array_append_vals(all, &(size_t){DEFAULT_CHUNK}, 1);
    for (size_t i = 0; i < models->len; i++) {
        GArray *own = g_array_index(models, listed_model, i).chunks;
        if (!own->len)
            g_array_append_vals(own, all->data, all->len);
    }
}
