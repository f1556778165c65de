#include "score/job.h"

void progress_meter_begin_batch(progress_meter *m, work_amount batch) {
    m->done.n_bytes += m->batch.n_bytes;
    m->done.n_units += m->batch.n_units;
    m->batch = batch;
}

void progress_meter_show(double fraction_of_batch, void *data) {
    progress_meter *m = data;
    double n_bytes = m->done.n_bytes + fraction_of_batch * m->batch.n_bytes;
    progress_update(&m->line, m->done.n_units + fraction_of_batch * m->batch.n_units, MIN(n_bytes / m->total_bytes, 1));
}
