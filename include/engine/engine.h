/* Turns windows of token ids into nats per token. A token's result depends on its window alone: it is bit-identical
 * whatever the threads, the batch or the order. */
#pragma once

#include "model/model.h"

/* Stored results are keyed by it. Raise it when a release changes any model's losses by more than its precision's
 * bound, be it in a kernel, a decoder, a tokenizer or the reading of a config, so that no run resumes on old ones. */
enum { ENGINE_ARITHMETIC_VERSION = 1 };

typedef enum { PRECISION_EXACT, PRECISION_HIGH, PRECISION_FAST } engine_precision;
extern const char *const engine_precision_names[]; /* In that order, then NULL. */

typedef struct {
    engine_precision precision;
    const char *device;  /* "auto", "cpu", "cuda" or "cuda:0,1"; NULL is "auto". */
    const char *kernels; /* NULL picks the best usable set. */
    int n_threads;       /* 0 takes what affinity and cgroup limits allow. */
    /* About how many tokens the whole run has, whatever its shard; 0 if unknown. "auto" leaves little work to the CPU.
     */
    size_t expected_tokens;
    /* Called on the scoring thread with the share of the current call that is done. May be NULL. */
    void (*on_progress)(double fraction, void *data);
    void *progress_data;
} engine_options;

/* The inputs are all tokens but the last; tokens[first_target] and all after it are scored. */
typedef struct {
    const int32_t *tokens;
    size_t n_tokens;
    size_t first_target; /* From 1 to n_tokens - 1. */
} window;

static inline size_t window_n_inputs(const window *w) {
    return w->n_tokens - 1;
}

static inline size_t window_n_targets(const window *w) {
    return w->n_tokens - w->first_target;
}

typedef struct engine engine;

/* Refuses a device or kernel set that cannot run here, before any model is opened. */
MUST_USE bool engine_check_options(const engine_options *options, errbuf *err);

/* m must outlive the engine. Release with engine_close(). */
engine *engine_open(const model *m, const engine_options *options, errbuf *err);
void engine_close(engine *e); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(engine, engine_close)

const model *engine_model(const engine *e);
const char *engine_kernels_name(const engine *e);
bool engine_is_on_card(const engine *e);
/* A call runs at full speed when its windows' inputs come close to this many. More are split into several passes. */
size_t engine_batch_tokens(const engine *e);

/* Writes one loss per target, window after window. Fails on an id that the model lacks or a window longer than its
 * context. A model whose numbers overflow gives losses that are not finite: the caller checks. */
MUST_USE bool engine_score(engine *e, const window *windows, size_t n_windows, float *nats, errbuf *err);
/* Likewise, but inputs with which several windows start are computed once. */
MUST_USE bool engine_score_sharing(engine *e, const window *windows, size_t n_windows, float *nats, errbuf *err);

/* Writes a row of the model's dim for each target: all that engine_compare() needs of a reference's layers. */
MUST_USE bool engine_final_rows(engine *e, const window *windows, size_t n_windows, float *rows, errbuf *err);

typedef struct {
    float nats, reference_nats;
    float divergence_nats; /* KL(reference || model) */
    bool same_top_token;
} token_comparison;

/* Like engine_score() for two models with one vocabulary, whose whole distributions are compared at each target.
 * reference must outlive e, and reference_rows are its engine_final_rows() for these windows. */
MUST_USE bool engine_compare(engine *e, const model *reference, const float *reference_rows, const window *windows,
                             size_t n_windows, token_comparison *comparisons, errbuf *err);
