/* Operations that make each row from other rows, or from parts of rows. */
#include "engine/cuda/kernels/mixer_jobs.h"
#include "engine/cuda/operations.h"

static rearranging_job start_job(card *c, matrix out, matrix in) {
    return (rearranging_job){out.n_rows, out.n_columns, in.n_columns, .out = card_floats(c, out),
                             .in = card_read(c, in)};
}

void card_convolve(device *d, const convolution *conv, G_GNUC_UNUSED const batch *b, matrix out, matrix in) {
    card *c = as_card(d);
    rearranging_job job = start_job(c, out, in);
    job.rows = c->indices.rows_before;
    job.conv = *conv;
    job.conv.taps = card_constant(c, conv->taps, conv->width * MAX(conv->group, 1) * out.n_columns);
    job.conv.bias = card_constant(c, conv->bias, out.n_columns);
    CARD_LAUNCH(c, launch_convolution, &job);
}

void card_join_heads(device *d, matrix out, matrix shared, matrix own, size_t n_heads) {
    card *c = as_card(d);
    rearranging_job job = start_job(c, out, own);
    job.shared = card_read(c, shared);
    job.n_shared_columns = shared.n_columns;
    job.head_dim = out.n_columns / n_heads;
    CARD_LAUNCH(c, launch_joining, &job);
}

void card_add_heads(device *d, matrix out, matrix in, size_t head_dim, float scale) {
    card *c = as_card(d);
    rearranging_job job = start_job(c, out, in);
    job.head_dim = head_dim;
    job.scale = scale;
    CARD_LAUNCH(c, launch_adding_heads, &job);
}

void card_gather_rows(device *d, matrix out, matrix in, const uint32_t *rows, const float *weights) {
    card *c = as_card(d);
    rearranging_job job = start_job(c, out, in);
    job.rows = rows;
    job.weights = weights;
    CARD_LAUNCH(c, launch_gathering, &job);
}
