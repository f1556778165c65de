#include "backend/scored_model.h"

#include <string.h>

#include "backend/engine_scorer.h"
#include "backend/libllama.h"
#include "backend/server.h"
#include "base/log.h"
#include "hub/locate.h"

void scored_model_close(scored_model *s) {
    if (!s)
        return;
    if (s->scorer)
        s->scorer->close(s->scorer);
    tokenizer_close(s->tokenizer);
    g_free(s);
}

tokenizer *scored_model_open_tokenizer(const char *source, const scored_model_options *options, errbuf *err) {
    g_autofree char *path = locate_model(options->tokenizer ? options->tokenizer : source, LOCATE_TOKENIZER, NULL, err);
    return path ? tokenizer_open(path, err) : NULL;
}

static bool open_served(scored_model *s, const char *name, const scored_model_options *options, errbuf *err) {
    if (!(s->tokenizer = scored_model_open_tokenizer(name, options, err)))
        return !options->tokenizer &&
               error_set(err, "%s; name the served model's tokenizer with --tokenizer", err->message);
    server_options server = {options->server, name, options->concurrency, s->tokenizer};
    return (s->scorer = server_open(&server, err));
}

/* err holds the engine's refusal. */
static bool open_with_libllama(scored_model *s, const char *path, const scored_model_options *options, errbuf *err) {
    errbuf failure = {0};
    if (!(s->scorer = libllama_open(path, &options->engine, &failure)))
        return error_set(err, "%s; %s", err->message, failure.message);
    log_message(LOG_DETAIL, "%s; libllama takes it instead", err->message);
    return true;
}

static bool open_weights(scored_model *s, const char *path, const scored_model_options *options, errbuf *err) {
    checkpoint *c = checkpoint_open(path, err);
    if (!c)
        return false;
    model *m = model_open(c, err);
    if (!m) {
        bool may_fall_back = !options->needs_engine && model_is_unknown_gguf(c);
        checkpoint_close(c);
        return may_fall_back && open_with_libllama(s, path, options, err);
    }
    if (!(s->scorer = engine_scorer_open(c, m, &options->engine, err)))
        return false;
    s->engine = engine_scorer_engine(s->scorer);
    if (options->needs_digest)
        s->scorer->model_digest = checkpoint_digest(c);
    return true;
}

typedef struct {
    const char *path;
    errbuf err;
} tokenizer_request;

static void *load_tokenizer(void *data) {
    tokenizer_request *request = data;
    return tokenizer_open(request->path, &request->err);
}

/* The tokenizer loads while the weights are hashed: for one page of text, those two are much of the run. */
static bool open_local(scored_model *s, const char *source, const scored_model_options *options, errbuf *err) {
    g_autofree char *other = options->tokenizer ? locate_model(options->tokenizer, LOCATE_TOKENIZER, NULL, err) : NULL;
    if (options->tokenizer && !other)
        return false;
    g_autofree char *path =
        locate_model(source, other ? LOCATE_WEIGHTS_ALONE : LOCATE_WEIGHTS, model_check_family, err);
    if (!path)
        return false;
    tokenizer_request request = {.path = other ? other : path};
    GThread *loader = g_thread_new("tokenizer", load_tokenizer, &request);
    bool has_weights = open_weights(s, path, options, err);
    s->tokenizer = g_thread_join(loader);
    if (has_weights && !s->tokenizer)
        *err = request.err;
    return has_weights && s->tokenizer;
}

/* text is an id as #ID, a spelling in the vocabulary, or text that is one token, such as a line feed. */
static bool find_token(const tokenizer *t, const char *text, int32_t *id, errbuf *err) {
    guint64 number;
    if (text[0] == '#' && g_ascii_string_to_unsigned(text + 1, 10, 0, INT32_MAX, &number, NULL))
        return tokenizer_spelling(t, *id = number) || error_usage(err, "--prefix: there is no token %s", text);
    if ((*id = tokenizer_find(t, text)) >= 0)
        return true;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    tokenizer_losses losses = {0};
    if (!g_utf8_validate(text, -1, NULL) ||
        !tokenizer_encode(t, text, strlen(text), (tokenizer_options){.parse_special = true}, ids, &losses, err) ||
        ids->len != 1 || losses.uncoded_bytes)
        return error_usage(err, "--prefix: \"%s\" is not one token of this model; an id is written as #ID", text);
    *id = g_array_index(ids, int32_t, 0);
    return true;
}

static bool adds_bos(const tokenizer *t) {
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    return tokenizer_encode(t, "a", 1, (tokenizer_options){.add_special = true}, ids, &(tokenizer_losses){0},
                            &(errbuf){0}) &&
           ids->len > 1 && g_array_index(ids, int32_t, 0) == tokenizer_bos(t);
}

static bool choose_prefix(scored_model *s, const scored_model_options *options, errbuf *err) {
    prefix_rule rule = options->protocol->prefix;
    s->prefix = -1;
    if (options->prefix)
        return find_token(s->tokenizer, options->prefix, &s->prefix, err);
    if (rule == PREFIX_NONE || (rule == PREFIX_OVERWRITES && !adds_bos(s->tokenizer)))
        return true;
    /* The harness asks the tokenizer alone. */
    int32_t bos = (rule == PREFIX_EACH_DOCUMENT ? tokenizer_own_bos : tokenizer_bos)(s->tokenizer);
    s->prefix = bos >= 0 ? bos : tokenizer_eos(s->tokenizer);
    return s->prefix >= 0 ||
           error_set(err, "it has neither a BOS nor an EOS token to put before a chunk; name one with --prefix");
}

static const char *describe_prefix(const scored_model *s) {
    if (s->prefix < 0)
        return NULL;
    const char *spelling = tokenizer_spelling(s->tokenizer, s->prefix);
    bool names_it =
        spelling && g_utf8_validate(spelling, -1, NULL) && tokenizer_find(s->tokenizer, spelling) == s->prefix;
    g_autofree char *id = g_strdup_printf("#%d", s->prefix);
    return g_intern_string(names_it ? spelling : id);
}

scored_model *scored_model_open(const char *source, const scored_model_options *options, errbuf *err) {
    g_autoptr(scored_model) s = g_new0(scored_model, 1);
    if (!(options->server ? open_served : open_local)(s, source, options, err) || !choose_prefix(s, options, err))
        return NULL;
    s->made_by = (provenance){
        .prefix = describe_prefix(s),
        .precision = s->engine ? engine_precision_names[options->engine.precision] : NULL,
        .scorer = s->scorer->kind,
        .kernels = g_intern_string(s->scorer->kernels),
        .model_digest = s->scorer->model_digest,
        .tokenizer_digest = options->needs_digest ? tokenizer_digest(s->tokenizer) : (digest){0},
        .size_bytes = s->scorer->size_bytes,
        .n_parameters = s->scorer->n_parameters,
        .has_chat_template = tokenizer_has_chat_template(s->tokenizer),
    };
    return g_steal_pointer(&s);
}

static bool starts_with(const char *text, size_t size_bytes, const char *start) {
    return start && strlen(start) <= size_bytes && !memcmp(text, start, strlen(start));
}

bool scored_model_encode(const tokenizer *t, const protocol *p, int32_t prefix, const char *text, size_t size_bytes,
                         GArray *ids, tokenizer_losses *losses, errbuf *err) {
    tokenizer_options options = {.parse_special = p->parses_special, .add_special = p->adds_special};
    if (p->prefix == PREFIX_EACH_DOCUMENT && prefix >= 0) {
        g_array_append_val(ids, prefix);
        /* The harness takes a text that spells the prefix to have its special tokens already. */
        options.add_special &= !starts_with(text, size_bytes, tokenizer_spelling(t, prefix));
    }
    if (p->drops_final_newline && text[size_bytes - 1] == '\n')
        size_bytes--;
    return tokenizer_encode(t, text, size_bytes, options, ids, losses, err);
}
