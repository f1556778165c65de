/* The output matrix and the log-softmax, a slice of the vocabulary at a time. */
#include "engine/centre.h"
#include "engine/cuda/operations.h"
#include "engine/cuda/weights.h"

enum { SLICE_TOKENS = 8192, MODEL = 0, REFERENCE = 1, MOST_HEADS = 2 };

typedef struct {
    head_input input;
    card_buffer *sums, *nats;
} head;

static const float *negated_centre(card *c, const model *m) {
    card_key key = CARD_KEY((size_t)m);
    const float *kept = card_find_array(c, &key);
    g_autofree float *centre = kept ? NULL : centre_of_head(m);
    if (!centre)
        return kept;
    for (size_t i = 0; i < m->head.n_in; i++)
        centre[i] = -centre[i];
    return card_keep_array(c, &key, centre, m->head.n_in * sizeof *centre);
}

static head start_head(card *c, head_input in) {
    size_t n_rows = in.rows->n_rows;
    return (head){in, card_take(c, n_rows * sizeof(logit_sums)), card_take(c, n_rows * sizeof(float))};
}

static void head_clear(head *h) {
    card_give_back(h->sums);
    card_give_back(h->nats);
}

/* Returns the logits, which the job points into. */
static held_view sum_piece(card *c, const head *h, const weight_group *slice, const uint32_t *targets, size_t first_row,
                           size_t n_rows, loss_job *job) {
    const model *m = h->input.model;
    held_view logits = weight_group_multiply(slice, c, h->input.rows, first_row, n_rows, product_type(h->input.rows));
    *job = (loss_job){n_rows,
                      slice->parts->first_out,
                      slice->parts->n_outs,
                      weight_group_result(slice, c, logits.view, 0),
                      m->logit_scale,
                      m->logit_soft_cap,
                      targets + first_row,
                      (logit_sums *)h->sums->bytes + first_row,
                      (float *)h->nats->bytes + first_row};
    CARD_LAUNCH(c, launch_losses, job);
    return logits;
}

/* With two heads, `whole` has the places for the differences and the comparisons. */
static void run_slice(card *c, const head *heads, size_t n_heads, const uint32_t *targets, size_t first_token,
                      comparison_job whole) {
    weight_group slices[MOST_HEADS];
    for (size_t i = 0; i < n_heads; i++) {
        const model *m = heads[i].input.model;
        weight_part part = {&m->head, first_token, MIN(SLICE_TOKENS, m->head.n_out - first_token)};
        slices[i] = (weight_group){{part}, 1, .offset = negated_centre(c, m)};
        weight_group_prepare(&slices[i], c, heads[i].input.rows->rows.view.type);
    }
    size_t n_rows = heads->input.rows->n_rows;
    size_t step = weight_group_rows_at_once(slices, c, product_type(heads->input.rows), n_rows);
    for (size_t first = 0; first < n_rows; first += step) {
        size_t n = MIN(step, n_rows - first);
        comparison_job job;
        G_GNUC_UNUSED g_auto(held_view) own = sum_piece(c, &heads[MODEL], &slices[MODEL], targets, first, n, &job.own);
        if (n_heads == 1)
            continue;
        G_GNUC_UNUSED g_auto(held_view) other =
            sum_piece(c, &heads[REFERENCE], &slices[REFERENCE], targets, first, n, &job.reference);
        job.differences = whole.differences + first;
        job.comparisons = whole.comparisons + first;
        CARD_LAUNCH(c, launch_comparison, &job);
    }
    for (size_t i = 0; i < n_heads; i++)
        weight_group_clear(&slices[i]);
}

static void run_heads(card *c, const head *heads, size_t n_heads, const uint32_t *targets, comparison_job whole) {
    for (size_t first = 0; first < heads->input.model->head.n_out && !c->has_failed; first += SLICE_TOKENS)
        run_slice(c, heads, n_heads, targets, first, whole);
}

void card_measure_losses(device *d, head_input in, const uint32_t *targets, float *nats) {
    card *c = as_card(d);
    head own = start_head(c, in);
    run_heads(c, &own, 1, targets, (comparison_job){0});
    card_receive(c, nats, own.nats->bytes, in.rows->n_rows * sizeof *nats);
    head_clear(&own);
}

void card_compare_heads(device *d, head_input in, head_input reference, const uint32_t *targets,
                        token_comparison *comparisons) {
    card *c = as_card(d);
    size_t n_rows = in.rows->n_rows;
    head heads[] = {[MODEL] = start_head(c, in), [REFERENCE] = start_head(c, reference)};
    g_autoptr(card_buffer) differences = card_take(c, n_rows * sizeof(logit_differences));
    g_autoptr(card_buffer) results = card_take(c, n_rows * sizeof *comparisons);
    run_heads(c, heads, MOST_HEADS, targets,
              (comparison_job){.differences = (logit_differences *)differences->bytes,
                               .comparisons = (token_comparison *)results->bytes});
    card_receive(c, comparisons, results->bytes, n_rows * sizeof *comparisons);
    head_clear(&heads[MODEL]);
    head_clear(&heads[REFERENCE]);
}
