#include "engine/centre.h"

enum { SAMPLE_ROWS = 256 };

float *centre_of_head(const model *m) {
    if (m->logit_soft_cap > 0)
        return NULL;
    const linear *head = &m->head;
    size_t n_sampled = MIN(SAMPLE_ROWS, head->n_out), first = (head->n_out - n_sampled) / 2;
    float *centre = g_new0(float, head->n_in);
    g_autofree float *row = g_new(float, head->n_in);
    for (size_t out = first; out < first + n_sampled; out++) {
        linear_decode(head, out, 1, row, head->n_in);
        for (size_t i = 0; i < head->n_in; i++)
            centre[i] += row[i] / (float)n_sampled;
    }
    return centre;
}
