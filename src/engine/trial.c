#include "engine/trial.h"

#include <math.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/call.h"
#include "engine/cpu/open.h"

/* More than one run of keys. The ids are low ones, which every model was trained on. */
enum { MOST_INPUTS = 72, MOST_IDS = 8192 };
/* A card's first pass is more careful than all that follow. */
enum { N_PASSES = 2 };

typedef struct {
    const model *model;
    const window *window;
    device *device;
    size_t n_passes;
    float nats[N_PASSES][MOST_INPUTS];
    GThread *thread;
    bool is_done;
    errbuf err;
} attempt;

typedef struct {
    const engine_options *options;
    attempt rounded; /* The CPU's, at the run's precision but never in 8 bits. */
    attempt exact;   /* Made only if a card is in doubt. */
} yardstick;

static void *run_attempt(void *data) {
    attempt *a = data;
    a->is_done = a->device->load_model(a->device, a->model, &a->err);
    for (size_t pass = 0; pass < a->n_passes && a->is_done; pass++)
        a->is_done = call_run((call){a->window, NULL, 1, a->model, .nats = a->nats[pass]}, &a->device, 1, &a->err);
    return NULL;
}

static void run_on_cpu(attempt *a, engine_precision precision, int n_threads) {
    a->n_passes = 1;
    if (!(a->device = cpu_open(&(engine_options){precision, .n_threads = n_threads}, &a->err)))
        return;
    run_attempt(a);
    a->device->close(a->device);
    for (size_t i = 0; i < window_n_targets(a->window) && a->is_done; i++)
        a->is_done = isfinite(a->nats[0][i]) ||
                     error_set(&a->err, "no card can be tried: the loss is not a finite number on the CPU either; "
                                        "the weights are damaged, or overflow");
}

static int compare_gaps(const void *first, const void *second) {
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* The gap that three in four tokens stay within, since rounding may tip a router for a few. */
static double measure_gap(const attempt *a, const attempt *cpu) {
    size_t n = window_n_targets(a->window);
    double worst = 0;
    for (size_t pass = 0; pass < a->n_passes; pass++) {
        float gaps[MOST_INPUTS];
        for (size_t i = 0; i < n; i++)
            if (!isfinite(gaps[i] = fabsf(a->nats[pass][i] - cpu->nats[0][i])))
                return INFINITY;
        qsort(gaps, n, sizeof *gaps, compare_gaps);
        worst = fmax(worst, gaps[n * 3 / 4]);
    }
    return worst;
}

/* Rounding errors add up as the root of the depth, and experts magnify them. */
static double usual_gap_nats(const model *m, engine_precision precision, const device *card) {
    double per_layer = card->rounds_to_8_bits ? 0.1 : precision == PRECISION_EXACT ? 0.004 : 0.012;
    bool has_experts = false;
    for (size_t i = 0; i < m->n_layers; i++)
        has_experts = has_experts || m->layers[i].mixture.n_experts;
    return per_layer * sqrt((double)m->n_layers) * (has_experts ? 3 : 1);
}

/* Some models magnify rounding far more, which the CPU's own two precisions then show. */
static double measured_gap_nats(yardstick *y, const device *card) {
    if (y->options->precision == PRECISION_EXACT)
        return 0;
    if (!y->exact.n_passes)
        run_on_cpu(&y->exact, PRECISION_EXACT, y->options->n_threads);
    return y->exact.is_done ? (card->rounds_to_8_bits ? 64 : 8) * measure_gap(&y->rounded, &y->exact) : 0;
}

static bool judge(const attempt *card, int number, yardstick *y, errbuf *err) {
    if (!card->is_done || !y->rounded.is_done)
        return error_set(err, "%s", (card->is_done ? &y->rounded : card)->err.message);
    double gap = measure_gap(card, &y->rounded),
           most = usual_gap_nats(card->model, y->options->precision, card->device);
    if (gap > most)
        most = fmax(most, measured_gap_nats(y, card->device));
    if (gap > most)
        return error_set(err,
                         "cuda:%d disagrees with the CPU: on a trial window their losses differ by %.2g nats, where "
                         "rounding explains %.2g",
                         number, gap, most);
    log_message(LOG_DETAIL, "cuda:%d agrees with the CPU to %.2g nats, where %.2g is allowed", number, gap, most);
    return true;
}

bool trial_run(const model *m, const engine_options *options, device *const *cards, const int *numbers, size_t n_cards,
               errbuf *err) {
    int32_t tokens[MOST_INPUTS + 1];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++)
        tokens[i] = (int32_t)(g_rand_int(random) % MIN(count_token_ids(m), MOST_IDS));
    window w = {tokens, MIN(MOST_INPUTS, m->context) + 1, 1};

    g_autofree attempt *on_cards = g_new(attempt, n_cards);
    for (size_t i = 0; i < n_cards; i++) {
        on_cards[i] = (attempt){m, &w, cards[i], .n_passes = N_PASSES};
        on_cards[i].thread = g_thread_new("trial", run_attempt, &on_cards[i]);
    }
    yardstick y = {options, {.model = m, .window = &w}, {.model = m, .window = &w}};
    run_on_cpu(&y.rounded, MIN(options->precision, PRECISION_HIGH), options->n_threads);
    bool all_agree = true;
    for (size_t i = 0; i < n_cards; i++) {
        g_thread_join(on_cards[i].thread);
        all_agree = all_agree && judge(&on_cards[i], numbers[i], &y, err);
    }
    return all_agree;
}
