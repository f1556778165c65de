#include "backend/engine_scorer.h"

typedef struct {
    scorer base;
    checkpoint *checkpoint, *adapter;
    model *model;
    engine *engine;
} engine_scorer;

static bool score(scorer *s, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    return engine_score(((engine_scorer *)s)->engine, windows, n_windows, nats, err);
}

static void close_all(scorer *base) {
    engine_scorer *s = (engine_scorer *)base;
    engine_close(s->engine);
    model_close(s->model);
    checkpoint_close(s->checkpoint);
    checkpoint_close(s->adapter);
    g_free(s);
}

scorer *engine_scorer_new(checkpoint *c, checkpoint *adapter, model *m) {
    engine_scorer *s = g_new(engine_scorer, 1);
    *s = (engine_scorer){.checkpoint = c, .adapter = adapter, .model = m};
    s->base = (scorer){
        .kind = ENGINE_SCORER,
        .context = m->context,
        .stated_context = m->stated_context,
        .size_bytes = checkpoint_size_bytes(c) + (adapter ? checkpoint_size_bytes(adapter) : 0),
        .n_parameters = m->n_parameters,
        .cache_bytes_per_token = model_measure_cache(m).bytes_per_token,
        .cache_fixed_bytes = model_measure_cache(m).fixed_bytes,
        .score = score,
        .close = close_all,
    };
    return &s->base;
}

engine *engine_scorer_start(scorer *base, const engine_options *options, errbuf *err) {
    engine_scorer *s = (engine_scorer *)base;
    if ((s->engine = engine_open(s->model, options, err))) {
        base->kernels = engine_kernels_name(s->engine);
        base->batch_tokens = engine_batch_tokens(s->engine);
    }
    return s->engine;
}

digest engine_scorer_digest(const scorer *base) {
    const engine_scorer *s = (const engine_scorer *)base;
    digest own = checkpoint_digest(s->checkpoint);
    return s->adapter ? digest_join(own, checkpoint_digest(s->adapter)) : own;
}
