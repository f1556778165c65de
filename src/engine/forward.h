/* The one forward pass, for every architecture and device. */
#pragma once

#include "engine/device.h"

typedef struct {
    device *device;
    const model *model;
    const batch *batch;
    batch_indices indices; /* From the device's begin_batch(). */
    void (*on_layer)(size_t n_done, void *data);
    void *data;
} forward_pass;

/* Returns the residual stream after the last layer. Release with the device's free_matrix(). */
matrix forward_run(const forward_pass *run);
