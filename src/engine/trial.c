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

static void *run_attempt(void *data) {
    attempt *a = data;
    a->is_done = a->device->load_model(a->device, a->model, &a->err);
    for (size_t pass = 0; pass < a->n_passes && a->is_done; pass++)
        a->is_done = call_run((call){a->window, NULL, 1, a->model, .nats = a->nats[pass]}, &a->device, 1, &a->err);
    return NULL;
}

static int compare_gaps(const void *first, const void *second) {
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* The gap that three in four tokens stay within: rounding may tip a router for a few. Infinite if only the card's
 * losses overflow. Damaged weights are no fault of the card, and are reported with the text's losses. */
static double measure_gap(const float *on_card, const float *on_cpu, size_t n) {
    float gaps[MOST_INPUTS];
    for (size_t i = 0; i < n; i++) {
        if (!isfinite(on_cpu[i]))
            return 0;
        gaps[i] = isfinite(on_card[i]) ? fabsf(on_card[i] - on_cpu[i]) : INFINITY;
    }
    qsort(gaps, n, sizeof *gaps, compare_gaps);
    return isinf(gaps[n - 1]) ? INFINITY : gaps[n * 3 / 4];
}

/* Rounding errors add up as the root of the depth, and experts magnify them. */
static double most_gap_nats(const model *m, engine_precision precision, const device *card) {
    double per_layer = card->rounds_to_8_bits ? 0.1 : precision == PRECISION_EXACT ? 0.004 : 0.015;
    bool has_experts = m->layers[m->n_layers - 1].mixture.n_experts;
    return per_layer * sqrt((double)m->n_layers) * (has_experts ? 2 : 1);
}

static bool judge(const attempt *card, int number, const attempt *cpu, engine_precision precision, errbuf *err) {
    if (!card->is_done || !cpu->is_done)
        return error_set(err, "%s", (card->is_done ? cpu : card)->err.message);
    double gap = 0, most = most_gap_nats(card->model, precision, card->device);
    for (size_t pass = 0; pass < N_PASSES; pass++)
        gap = fmax(gap, measure_gap(card->nats[pass], cpu->nats[0], window_n_targets(card->window)));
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

    engine_options plain = {MIN(options->precision, PRECISION_HIGH), .n_threads = options->n_threads};
    attempt on_cpu = {m, &w, cpu_open(&plain, err), .n_passes = 1};
    if (!on_cpu.device)
        return false;
    g_autofree attempt *on_cards = g_new(attempt, n_cards);
    for (size_t i = 0; i < n_cards; i++) {
        on_cards[i] = (attempt){m, &w, cards[i], .n_passes = N_PASSES};
        on_cards[i].thread = g_thread_new("trial", run_attempt, &on_cards[i]);
    }
    run_attempt(&on_cpu);
    on_cpu.device->close(on_cpu.device);
    bool all_agree = true;
    for (size_t i = 0; i < n_cards; i++) {
        g_thread_join(on_cards[i].thread);
        all_agree = all_agree && judge(&on_cards[i], numbers[i], &on_cpu, options->precision, err);
    }
    return all_agree;
}
