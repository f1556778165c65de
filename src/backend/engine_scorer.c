#include "backend/engine_scorer.h"

typedef struct {
    scorer base;
    checkpoint *checkpoint;
    model *model;
    engine *engine;
} engine_scorer;

engine *engine_scorer_engine(scorer *s) {
    return ((engine_scorer *)s)->engine;
}

static bool score(scorer *s, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    return engine_score(engine_scorer_engine(s), windows, n_windows, nats, err);
}

static void close_all(scorer *base) {
    engine_scorer *s = (engine_scorer *)base;
    engine_close(s->engine);
    model_close(s->model);
    checkpoint_close(s->checkpoint);
    g_free(s);
}

scorer *engine_scorer_open(checkpoint *c, model *m, const engine_options *options, errbuf *err) {
    engine_scorer *s = g_new(engine_scorer, 1);
    *s = (engine_scorer){.checkpoint = c, .model = m, .engine = engine_open(m, options, err)};
    if (!s->engine) {
        close_all(&s->base);
        return NULL;
    }
    s->base = (scorer){
        .kind = "engine",
        .kernels = engine_kernels_name(s->engine),
        .context = m->context,
        .batch_tokens = engine_batch_tokens(s->engine),
        .size_bytes = checkpoint_size_bytes(c),
        .n_parameters = m->n_parameters,
        .score = score,
        .close = close_all,
    };
    return &s->base;
}
