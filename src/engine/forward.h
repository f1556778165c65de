/* The one forward pass, for every architecture and device. */
#pragma once

#include "engine/device.h"

typedef struct {
    device *device;
    const model *model;
    const batch *batch;
    engine_precision precision;
    void (*on_layer)(size_t n_done, void *data);
    void *data;
} forward_pass;

/* Returns the normed rows of the batch's targets, ready for the head. Release with the device's free_operand(). */
operand *forward_run(const forward_pass *pass);
