/* The progress of one job, which a scorer reports from inside a batch. For one thread at a time. */
#pragma once

#include "base/progress.h"

/* Work is measured in bytes of text, which are known before the text is tokenized; speed in the line's own unit. */
typedef struct {
    double n_bytes, n_units;
} work_amount;

typedef struct {
    progress_line line;
    double total_bytes;
    work_amount done, batch;
} progress_meter;

void progress_meter_begin_batch(progress_meter *m, work_amount batch);
/* Has the form of engine_options.on_progress, with a meter as its data. */
void progress_meter_show(double fraction_of_batch, void *data);
