#include "backend/libllama.h"

#ifndef HAVE_LIBLLAMA

scorer *libllama_open(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const engine_options *options, errbuf *err) {
    error_format(err, false,
                 "this build lacks libllama, which may know it: install llama.cpp (micromamba create -p DIR -c "
                 "conda-forge llama.cpp), then run make clean all LLAMA=DIR/lib/pkgconfig/llama.pc");
    return NULL;
}

#else

#include <dlfcn.h>
#include <llama.h>
#include <math.h>

#include "base/cpus.h"
#include "base/log.h"

#ifdef __APPLE__
#define LIBRARY_PATH LIBLLAMA_FOLDER "/libllama.dylib"
#else
#define LIBRARY_PATH LIBLLAMA_FOLDER "/libllama.so"
#endif

/* A slice's logits are all in memory at once: 256 MB for the largest vocabularies. */
enum { SLICE_TOKENS = 256, MIN_POSITIONS = 1024, BATCH_TOKENS = 4096 };

#define FUNCTIONS(X)                                                                                                   \
    X(ggml_backend_dev_count)                                                                                          \
    X(ggml_backend_load_all)                                                                                           \
    X(llama_backend_init)                                                                                              \
    X(llama_context_default_params)                                                                                    \
    X(llama_decode)                                                                                                    \
    X(llama_free)                                                                                                      \
    X(llama_get_logits_ith)                                                                                            \
    X(llama_get_memory)                                                                                                \
    X(llama_init_from_model)                                                                                           \
    X(llama_log_set)                                                                                                   \
    X(llama_memory_clear)                                                                                              \
    X(llama_model_default_params)                                                                                      \
    X(llama_model_free)                                                                                                \
    X(llama_model_get_vocab)                                                                                           \
    X(llama_model_has_encoder)                                                                                         \
    X(llama_model_is_diffusion)                                                                                        \
    X(llama_model_load_from_file)                                                                                      \
    X(llama_model_n_ctx_train)                                                                                         \
    X(llama_vocab_n_tokens)

/* The library is loaded on first use, so that other runs neither wait for it nor need it. */
static struct {
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
    bool is_loaded;
    char first_error[512]; /* The later ones only say that loading failed. */
} api;

typedef struct {
    scorer base;
    engine_options options;
    struct llama_model *model;
    struct llama_context *context;
    size_t n_positions; /* That the context was made for. */
    int32_t n_logits;
} llama_scorer;

static void on_log(enum ggml_log_level level, const char *text, G_GNUC_UNUSED void *data) {
    g_autofree char *line = g_strstrip(g_strdup(text));
    if (level == GGML_LOG_LEVEL_ERROR && !*api.first_error)
        g_strlcpy(api.first_error, line, sizeof api.first_error);
    if (level == GGML_LOG_LEVEL_WARN || level == GGML_LOG_LEVEL_ERROR)
        log_message(LOG_DETAIL, "libllama: %s", line);
}

static bool fail_to(const char *action, errbuf *err) {
    return error_set(err, "libllama could not %s%s%s", action, *api.first_error ? ": " : "", api.first_error);
}

static bool load_library(errbuf *err) {
#define ENTRY(name) {#name, &api.name},
    static const struct {
        const char *name;
        void *pointer;
    } entries[] = {FUNCTIONS(ENTRY)};
    void *library = dlopen(LIBRARY_PATH, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        void *function = library ? dlsym(library, entries[i].name) : NULL;
        if (!function)
            return error_set(err, "libllama could not be loaded: %s", dlerror());
        memcpy(entries[i].pointer, &function, sizeof function);
    }
    api.llama_log_set(on_log, NULL);
    /* Some builds keep even the CPU's code in a plug-in. */
    if (!api.ggml_backend_dev_count())
        api.ggml_backend_load_all();
    api.llama_backend_init();
    api.is_loaded = true;
    return true;
}

/* libllama picks LongRoPE's factors by the context's size, so that size must follow from the window alone. */
static bool prepare_context(llama_scorer *s, size_t n_inputs, errbuf *err) {
    size_t n_positions = MAX((size_t)1 << g_bit_storage(n_inputs - 1), MIN_POSITIONS);
    if (s->context && s->n_positions == n_positions) {
        api.llama_memory_clear(api.llama_get_memory(s->context), true);
        return true;
    }
    api.llama_free(s->context);
    struct llama_context_params params = api.llama_context_default_params();
    params.n_ctx = s->n_positions = n_positions;
    params.n_batch = params.n_ubatch = SLICE_TOKENS;
    params.n_threads = params.n_threads_batch = s->options.n_threads ? s->options.n_threads : cpus_available();
    /* The defaults round keys, values and their sums to 16 bits. */
    params.type_k = params.type_v = GGML_TYPE_F32;
    params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    return (s->context = api.llama_init_from_model(s->model, params)) || fail_to("make a context", err);
}

static float loss_of(const float *logits, int32_t n_logits, int32_t target) {
    float top = logits[0];
    for (int32_t i = 1; i < n_logits; i++)
        top = MAX(top, logits[i]);
    double sum = 0;
    for (int32_t i = 0; i < n_logits; i++)
        sum += expf(logits[i] - top);
    return log(sum) + top - logits[target];
}

static bool score_slice(llama_scorer *s, const window *w, size_t first, size_t n, float *nats, errbuf *err) {
    int8_t wanted[SLICE_TOKENS];
    for (size_t i = 0; i < n; i++)
        wanted[i] = first + i + 1 >= w->first_target;
    llama_batch batch = {.n_tokens = n, .token = (llama_token *)w->tokens + first, .logits = wanted};
    if (api.llama_decode(s->context, batch) != 0)
        return fail_to("run the model", err);
    for (size_t i = 0, target = first + 1; i < n; i++, target++) {
        if (!wanted[i])
            continue;
        const float *logits = api.llama_get_logits_ith(s->context, i);
        if (!logits)
            return fail_to("predict tokens with this model", err);
        nats[target - w->first_target] = loss_of(logits, s->n_logits, w->tokens[target]);
    }
    return true;
}

static bool check_window(const llama_scorer *s, const window *w, errbuf *err) {
    if (w->n_tokens - 1 > s->base.context)
        return error_set(err, "a window of %zu tokens exceeds the model's context of %zu", w->n_tokens - 1,
                         s->base.context);
    for (size_t i = 0; i < w->n_tokens; i++)
        if (w->tokens[i] < 0 || w->tokens[i] >= s->n_logits)
            return error_set(err, "token id %d is past the model's %d tokens", w->tokens[i], s->n_logits);
    return true;
}

static bool libllama_score(scorer *base, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    llama_scorer *s = (llama_scorer *)base;
    *api.first_error = '\0';
    for (const window *w = windows; w < windows + n_windows; nats += w->n_tokens - w->first_target, w++) {
        size_t n_inputs = w->n_tokens - 1;
        if (!check_window(s, w, err) || !prepare_context(s, n_inputs, err))
            return false;
        for (size_t first = 0; first < n_inputs; first += SLICE_TOKENS) {
            if (!score_slice(s, w, first, MIN(n_inputs - first, SLICE_TOKENS), nats, err))
                return false;
            if (s->options.on_progress)
                s->options.on_progress((w - windows + (double)first / n_inputs) / n_windows, s->options.progress_data);
        }
    }
    return true;
}

static void libllama_close(scorer *base) {
    llama_scorer *s = (llama_scorer *)base;
    if (api.is_loaded) {
        api.llama_free(s->context);
        api.llama_model_free(s->model);
    }
    g_free(s);
}

/* A model that sees the tokens it is asked to predict would get a fine score. */
static bool sees_ahead(const checkpoint *c) {
    const json_t *metadata = checkpoint_config(c);
    g_autofree char *key = g_strconcat(json_text_at(metadata, "general.architecture", ""), ".attention.causal", NULL);
    return json_is_false(json_object_get(metadata, key));
}

static bool load_model(llama_scorer *s, const char *path, errbuf *err) {
    g_autoptr(checkpoint) c = checkpoint_open(path, err);
    if (!c || !(api.is_loaded || load_library(err)))
        return false;
    static ggml_backend_dev_t no_devices[] = {NULL};
    struct llama_model_params params = api.llama_model_default_params();
    if (g_strcmp0(s->options.device, "cpu") == 0)
        params.devices = no_devices;
    *api.first_error = '\0';
    if (!(s->model = api.llama_model_load_from_file(path, params)))
        return fail_to("load it", err);
    if (sees_ahead(c) || api.llama_model_has_encoder(s->model) || api.llama_model_is_diffusion(s->model))
        return error_set(err, "it is an encoder or a diffusion model, and does not predict the next token");
    s->n_logits = api.llama_vocab_n_tokens(api.llama_model_get_vocab(s->model));
    s->base.context = api.llama_model_n_ctx_train(s->model);
    s->base.size_bytes = checkpoint_size_bytes(c);
    s->base.n_parameters = checkpoint_n_parameters(c);
    s->base.model_digest = checkpoint_digest(c);
    return true;
}

scorer *libllama_open(const char *path, const engine_options *options, errbuf *err) {
    llama_scorer *s = g_new(llama_scorer, 1);
    *s = (llama_scorer){
        .base = {.kind = "libllama", .batch_tokens = BATCH_TOKENS, .score = libllama_score, .close = libllama_close},
        .options = *options};
    if (load_model(s, path, err))
        return &s->base;
    libllama_close(&s->base);
    return NULL;
}

#endif
