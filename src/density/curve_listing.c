/* Curves as rows. */
#include <math.h>

#include "base/log.h"
#include "density/comparable.h"
#include "density/curves.h"

static void add_count(sheet *rows, double count) {
    if (fabs(count) < 1e18)
        sheet_add_integer(rows, (int64_t)count);
    else
        sheet_add_number(rows, count, 0);
}

static void add_checkpoint(sheet *rows, const curve_panel *p, const curve *c, const curve_point *at) {
    sheet_add_text(rows, p->name);
    sheet_add_text(rows, c->is_level ? NULL : c->name);
    add_count(rows, at->x);
    add_count(rows, at->tokens_seen);
    sheet_add_text(rows, at->model);
    for (curve_figure figure = 0; figure < N_CURVE_FIGURES; figure++)
        sheet_add_number(rows, figure == p->figure ? at->value.value : NAN, 3);
    sheet_add_number(rows, at->value.low, 3);
    sheet_add_number(rows, at->value.high, 3);
    comparable_add_estimate(rows, at->change, 3);
    sheet_add_flag(rows, at == c->best);
    sheet_add_flag(rows, at != c->best && at->change.low <= 0 && at->change.high >= 0);
}

static void add_position(sheet *rows, const curve_panel *p, const curve *c, const curve_point *at) {
    sheet_add_text(rows, p->name);
    sheet_add_text(rows, c->name);
    add_count(rows, at->position_first);
    add_count(rows, at->position_last);
    add_count(rows, at->n_tokens);
    sheet_add_number(rows, at->nats / at->n_tokens, 4);
    sheet_add_number(rows, at->value.value, 3);
}

void curves_print(const curves *all, sheet_target *to) {
    static const char *const training[] = {"dataset",
                                           "run",
                                           "step",
                                           "tokens_seen",
                                           "model",
                                           "compression_rate",
                                           "acc_norm",
                                           "answer_bits_per_byte",
                                           "ci_low",
                                           "ci_high",
                                           "from_best",
                                           "from_best_low",
                                           "from_best_high",
                                           "best",
                                           "tied_with_best",
                                           "caveat",
                                           NULL};
    static const char *const positions[] = {"dataset",          "model",  "position_first",
                                            "position_last",    "tokens", "nats_per_token",
                                            "compression_rate", "caveat", NULL};
    sheet *rows = sheet_open_on(to, all->is_by_position ? positions : training);
    for (guint i = 0; i < all->panels->len; i++) {
        const curve_panel *p = all->panels->pdata[i];
        for (guint j = 0; j < p->curves->len; j++) {
            const curve *c = p->curves->pdata[j];
            for (guint k = 0; k < c->points->len; k++) {
                (all->is_by_position ? add_position : add_checkpoint)(rows, p, c,
                                                                      &g_array_index(c->points, curve_point, k));
                sheet_add_text(rows, c->is_ranked ? NULL : MEASURED_LOSSY);
            }
        }
    }
    sheet_close(rows);
    fflush(to->out);
    if (to->has_failed)
        return;
    const curve *best = curves_best_run(all->panels->pdata[0]);
    if (best)
        log_message(LOG_NOTE, "the best checkpoint (%s) is %s, at step %.0f: %.3f%%",
                    ((curve_panel *)all->panels->pdata[0])->name, best->best->model, best->best->x,
                    best->best->value.value);
}
