#include "engine/prefixes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    window window;
    size_t rope_regime, first_loss;
} keyed_window;

/* No layer's regime falls as a window grows, so equal sums mean equal regimes. */
static size_t sum_rope_regimes(const model *m, size_t n_inputs) {
    size_t sum = 0;
    for (const layer *l = m->layers; l < m->layers + m->n_layers; l++)
        sum += l->attention.rope ? rope_regime(l->attention.rope, n_inputs) : 0;
    return sum;
}

static size_t count_shared(const keyed_window *a, const keyed_window *b) {
    size_t most = MIN(window_n_inputs(&a->window), window_n_inputs(&b->window)), n = 0;
    while (a->rope_regime == b->rope_regime && n < most && a->window.tokens[n] == b->window.tokens[n])
        n++;
    return n;
}

/* A window comes after those that continue it, and so adds no span of its own. */
static int compare_windows(const void *first, const void *second) {
    const keyed_window *a = first, *b = second;
    if (a->rope_regime != b->rope_regime)
        return a->rope_regime < b->rope_regime ? -1 : 1;
    size_t n = count_shared(a, b);
    int64_t own = n < window_n_inputs(&a->window) ? a->window.tokens[n] : INT64_MAX;
    int64_t other = n < window_n_inputs(&b->window) ? b->window.tokens[n] : INT64_MAX;
    return (own > other) - (own < other);
}

sorted_windows sorted_windows_make(const model *m, const window *windows, size_t n_windows) {
    g_autofree keyed_window *keyed = g_new(keyed_window, n_windows + 1);
    for (size_t i = 0, n_losses = 0; i < n_windows; n_losses += window_n_targets(&windows[i++]))
        keyed[i] = (keyed_window){windows[i], sum_rope_regimes(m, window_n_inputs(&windows[i])), n_losses};
    qsort(keyed, n_windows, sizeof *keyed, compare_windows);
    sorted_windows sorted = {n_windows, g_new(window, n_windows), g_new(size_t, n_windows), g_new(size_t, n_windows)};
    for (size_t i = 0; i < n_windows; i++) {
        sorted.windows[i] = keyed[i].window;
        sorted.n_shared[i] = i ? count_shared(&keyed[i - 1], &keyed[i]) : 0;
        sorted.first_losses[i] = keyed[i].first_loss;
    }
    return sorted;
}

void sorted_windows_restore(const sorted_windows *sorted, const float *sorted_nats, float *nats) {
    for (size_t i = 0; i < sorted->n_windows; sorted_nats += window_n_targets(&sorted->windows[i++]))
        memcpy(nats + sorted->first_losses[i], sorted_nats, window_n_targets(&sorted->windows[i]) * sizeof *nats);
}

void sorted_windows_clear(sorted_windows *sorted) {
    g_free(sorted->windows);
    g_free(sorted->n_shared);
    g_free(sorted->first_losses);
}
