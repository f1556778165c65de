/* Puts windows in the order in which each shares the most inputs with the one before. */
#pragma once

#include "engine/engine.h"

typedef struct {
    size_t n_windows;
    window *windows;
    size_t *n_shared;
    size_t *first_losses; /* Where each window's losses start in the caller's order. */
} sorted_windows;

/* Release with sorted_windows_clear(). */
sorted_windows sorted_windows_make(const model *m, const window *windows, size_t n_windows);
/* Copies losses from the sorted order to the caller's. */
void sorted_windows_restore(const sorted_windows *sorted, const float *sorted_nats, float *nats);
void sorted_windows_clear(sorted_windows *sorted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sorted_windows, sorted_windows_clear)
