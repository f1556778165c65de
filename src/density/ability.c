#include "density/ability.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <string.h>

#include "base/log.h"

/* What data/llm.csv gives, rounded. A fit starts here and is drawn back a little, so that a few rows cannot bend a
 * curve out of shape, and so that a table with no model on two of the tests still has curves. */
static const double PRIOR_TERMS[N_CURVE_TERMS] = {1.25, -1.02, 1.13, -0.15};
static const double PRIOR_TERM_SD = 0.1, PRIOR_SCORE_SD = 2.5, PRIOR_FREEDOM = 4;

static const double MAX_ABILITY = 12, LEAST_SLOPE = 0.1, ABILITY_TOLERANCE = 1e-7, TERM_TOLERANCE = 1e-6;
enum { MAX_STEPS = 60 };

/* A model's scores, as shares of the way from chance to 100, which are spans[b] points long. NaN where it has none. */
typedef struct {
    double shares[N_CURVES], spans[N_CURVES];
    double logits[N_CURVES]; /* Of the shares. */
    int n;
    double last_ability; /* Where the next search starts; NaN before the first. */
} score_set;

/* A model at its best ability. Each array is in points, and 0 where it has no score. */
typedef struct {
    double ability;
    double residuals[N_CURVES], by_logit[N_CURVES], by_ability[N_CURVES]; /* The last two are derivatives. */
    double information;                                                   /* The sum of by_ability's squares. */
    double pull, bend; /* Half the squares' slope in ability is -pull, and half their curvature information - bend. */
    double moves[N_CURVE_TERMS]; /* The derivatives of the best ability by the terms. */
} solution;

static double slope_of(const double *terms, int b) {
    return b == MMLU ? 1 : terms[2 * b - 2];
}

static double offset_of(const double *terms, int b) {
    return b == MMLU ? 0 : terms[2 * b - 1];
}

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

/* A score of 0 or 100 is more often a placeholder than a result. */
static score_set read_scores(const catalog *c, const bool *is_enabled, size_t row) {
    score_set set = {.last_ability = NAN};
    for (int b = 0; b < N_CURVES; b++) {
        double score = c->benchmarks[b].scores.values[row], chance = c->benchmarks[b].chance;
        bool counts = score > 0 && score < 100 && (!is_enabled || is_enabled[b]);
        set.spans[b] = 100 - chance;
        set.shares[b] = counts ? (score - chance) / set.spans[b] : NAN;
        set.logits[b] = counts ? log(MAX(set.shares[b], 0) / (1 - set.shares[b])) : NAN;
        set.n += counts;
    }
    return set;
}

static solution evaluate(const double *terms, const score_set *set, double at) {
    solution s = {.ability = at};
    for (int b = 0; b < N_CURVES; b++) {
        if (isnan(set->shares[b]))
            continue;
        double slope = slope_of(terms, b), share = logistic(slope * at + offset_of(terms, b));
        s.residuals[b] = set->spans[b] * (set->shares[b] - share);
        s.by_logit[b] = set->spans[b] * share * (1 - share);
        s.by_ability[b] = slope * s.by_logit[b];
        s.information += s.by_ability[b] * s.by_ability[b];
        s.pull += s.residuals[b] * s.by_ability[b];
        s.bend += s.residuals[b] * s.by_ability[b] * slope * (1 - 2 * share);
    }
    return s;
}

/* Newton's method, kept between the abilities that the scores would give alone. */
static solution find_ability(const double *terms, const score_set *set) {
    double low = MAX_ABILITY, high = -MAX_ABILITY;
    for (int b = 0; b < N_CURVES; b++)
        if (!isnan(set->shares[b])) {
            double alone = (set->logits[b] - offset_of(terms, b)) / slope_of(terms, b);
            low = MIN(low, CLAMP(alone, -MAX_ABILITY, MAX_ABILITY));
            high = MAX(high, CLAMP(alone, -MAX_ABILITY, MAX_ABILITY));
        }
    /* A score at chance puts low far away, where the curves are too flat to steer by. */
    double next = isnan(set->last_ability) ? MAX((low + high) / 2, high - 1) : CLAMP(set->last_ability, low, high);
    for (int step = 0;; step++) {
        solution s = evaluate(terms, set, next);
        if (s.pull > 0)
            low = s.ability;
        else
            high = s.ability;
        next = s.ability + s.pull / (s.information - s.bend);
        next = next >= low && next <= high ? next : (low + high) / 2;
        if (fabs(next - s.ability) < ABILITY_TOLERANCE || step == MAX_STEPS)
            return s;
    }
}

static int curve_of(int term) {
    return term / 2 + 1;
}

/* The derivative of benchmark b's curve by a term, with the ability held. */
static double by_term(const solution *s, int b, int term) {
    bool is_slope = term % 2 == 0;
    return curve_of(term) == b ? s->by_logit[b] * (is_slope ? s->ability : 1) : 0;
}

static solution solve(const double *terms, score_set *set) {
    solution s = find_ability(terms, set);
    set->last_ability = s.ability;
    for (int term = 0; s.information > 0 && term < N_CURVE_TERMS; term++)
        s.moves[term] = -s.by_ability[curve_of(term)] * by_term(&s, curve_of(term), term) / s.information;
    return s;
}

typedef struct {
    double squares, cost; /* Of the residuals alone; with the prior's. */
    double normal[N_CURVE_TERMS][N_CURVE_TERMS], pull[N_CURVE_TERMS];
} normal_equations;

/* Each ability is solved alone, and the terms then see only what abilities cannot absorb (Kaufman 1975). */
static normal_equations linearize(const double *terms, GArray *sets) {
    normal_equations e = {0};
    for (size_t i = 0; i < sets->len; i++) {
        solution s = solve(terms, &g_array_index(sets, score_set, i));
        for (int b = 0; b < N_CURVES; b++) {
            double gradient[N_CURVE_TERMS];
            for (int j = 0; j < N_CURVE_TERMS; j++)
                gradient[j] = by_term(&s, b, j) + s.by_ability[b] * s.moves[j];
            for (int j = 0; j < N_CURVE_TERMS; j++) {
                e.pull[j] += gradient[j] * s.residuals[b];
                for (int k = 0; k < N_CURVE_TERMS; k++)
                    e.normal[j][k] += gradient[j] * gradient[k];
            }
            e.squares += s.residuals[b] * s.residuals[b];
        }
    }
    double weight = pow(PRIOR_SCORE_SD / PRIOR_TERM_SD, 2);
    e.cost = e.squares;
    for (int j = 0; j < N_CURVE_TERMS; j++) {
        e.normal[j][j] += weight;
        e.pull[j] += weight * (PRIOR_TERMS[j] - terms[j]);
        e.cost += weight * pow(PRIOR_TERMS[j] - terms[j], 2);
    }
    return e;
}

static void invert(const normal_equations *e, double inverse[N_CURVE_TERMS][N_CURVE_TERMS]) {
    memcpy(inverse, e->normal, sizeof e->normal);
    gsl_matrix_view view = gsl_matrix_view_array(&inverse[0][0], N_CURVE_TERMS, N_CURVE_TERMS);
    gsl_linalg_cholesky_decomp1(&view.matrix); /* The prior keeps it positive definite. */
    gsl_linalg_cholesky_invert(&view.matrix);
}

/* Takes a Gauss-Newton step, halved until it lowers the cost. Returns false once steps have become too small. */
static bool improve(ability_curves *fitted, normal_equations *e, GArray *sets) {
    double step[N_CURVE_TERMS] = {0}, longest = 0;
    invert(e, fitted->covariance);
    for (int j = 0; j < N_CURVE_TERMS; j++) {
        for (int k = 0; k < N_CURVE_TERMS; k++)
            step[j] += fitted->covariance[j][k] * e->pull[k];
        longest = fmax(longest, fabs(step[j]));
    }
    for (int halvings = 0; ldexp(longest, -halvings) > TERM_TOLERANCE && halvings < MAX_STEPS; halvings++) {
        double terms[N_CURVE_TERMS];
        for (int j = 0; j < N_CURVE_TERMS; j++)
            terms[j] = fitted->terms[j] + ldexp(step[j], -halvings);
        if (fmin(slope_of(terms, MMLU_PRO), slope_of(terms, MMLU_REDUX)) < LEAST_SLOPE)
            continue;
        normal_equations tried = linearize(terms, sets);
        if (tried.cost < e->cost) {
            memcpy(fitted->terms, terms, sizeof terms);
            *e = tried;
            return true;
        }
    }
    return false;
}

ability_curves ability_fit(const catalog *c, const GArray *rows) {
    g_autoptr(GArray) sets = g_array_new(FALSE, FALSE, sizeof(score_set));
    double freedom = 0;
    for (size_t i = 0; i < rows->len; i++) {
        size_t row = g_array_index(rows, size_t, i);
        score_set set = read_scores(c, NULL, row);
        if (set.n > 1 && !catalog_repeats_scores(c, row, (int[]){MMLU, MMLU_PRO, MMLU_REDUX}, N_CURVES)) {
            g_array_append_val(sets, set);
            freedom += set.n - 1;
        }
    }
    gsl_set_error_handler_off();
    ability_curves fitted;
    memcpy(fitted.terms, PRIOR_TERMS, sizeof fitted.terms);
    normal_equations e = linearize(fitted.terms, sets);
    for (int step = 0; step < MAX_STEPS; step++)
        if (!improve(&fitted, &e, sets))
            break;
    freedom = fmax(freedom - N_CURVE_TERMS, 0) + PRIOR_FREEDOM;
    fitted.variance = (e.squares + PRIOR_FREEDOM * PRIOR_SCORE_SD * PRIOR_SCORE_SD) / freedom;
    fitted.t95 = gsl_cdf_tdist_Qinv(0.025, freedom);
    log_message(LOG_DETAIL,
                "ability curves from %u models: MMLU-Pro has slope %.3f and offset %.3f, MMLU-Redux %.3f and %.3f; "
                "scores scatter by %.2f",
                sets->len, fitted.terms[0], fitted.terms[1], fitted.terms[2], fitted.terms[3], sqrt(fitted.variance));
    return fitted;
}

ability ability_of(const ability_curves *fitted, const catalog *c, const bool *is_enabled, size_t row) {
    score_set set = read_scores(c, is_enabled, row);
    ability a = {{NAN, NAN, NAN}, set.n, NO_BENCHMARK, false};
    if (set.n == 0)
        return a;
    bool are_all_near_chance = true;
    for (int rank = N_CURVES; rank-- > 0;) {
        int b = density_preferred(rank);
        if (!isnan(set.shares[b])) {
            a.basis = b;
            are_all_near_chance &= density_is_near_chance(&c->benchmarks[b], c->benchmarks[b].scores.values[row]);
        }
    }
    solution s = solve(fitted->terms, &set);
    double variance = 1 / s.information; /* Of the ability, in units of a score's. */
    for (int j = 0; j < N_CURVE_TERMS; j++)
        for (int k = 0; k < N_CURVE_TERMS; k++)
            variance += s.moves[j] * fitted->covariance[j][k] * s.moves[k];
    const benchmark *mmlu = &c->benchmarks[MMLU];
    double share = logistic(s.ability), span = set.spans[MMLU];
    double value = set.n == 1 && a.basis == MMLU ? mmlu->scores.values[row] : mmlu->chance + span * share;
    double margin = fitted->t95 * span * share * (1 - share) * sqrt(fitted->variance * variance);
    a.equivalent = (estimate){value, fmax(value - margin, fmin(value, mmlu->chance)), fmin(value + margin, 100)};
    a.is_guessing = are_all_near_chance || density_is_near_chance(mmlu, value);
    return a;
}
