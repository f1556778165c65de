#include "density/scores.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "table/number.h"

static bool has_percent_sign(const table *t, size_t row, int column) {
    return strchr(table_text(t, row, column), '%');
}

static bool header_has(const table *t, int column, const char *word) {
    g_autofree char *lower = g_ascii_strdown(table_header(t, column), -1);
    return strstr(lower, word);
}

/* How many scores lie in (0, 1], if none lies above and none has a percent sign; else 0. */
static size_t count_fractions(const table *t, int column, const double *scores) {
    size_t n = 0;
    for (size_t row = 0; scores && row < table_n_rows(t); row++) {
        if (scores[row] > 1 || (scores[row] > 0 && has_percent_sign(t, row, column)))
            return 0;
        n += scores[row] > 0;
    }
    return n;
}

/* A hard test may really give 0.6%. One where guessing gives 25% never does, and so speaks for its whole table. */
static bool table_has_fractions(const catalog *c, const table *t, const table_layout *layout) {
    for (int b = 0; b < c->n_benchmarks; b++) {
        int column = layout->scores[b].column;
        g_autofree double *scores =
            c->benchmarks[b].chance > 0 ? number_column(t, column, NUMBER_PLAIN, &(errbuf){0}) : NULL;
        if (count_fractions(t, column, scores) > 0)
            return true;
    }
    return false;
}

/* Whether the column's median, in percent, lies under the limit. */
static bool is_mostly_under(const table *t, const char *header, double limit) {
    int column = columns_find_scores(t, header);
    g_autofree double *scores = column == TABLE_NO_COLUMN ? NULL : number_column(t, column, NUMBER_PLAIN, &(errbuf){0});
    if (!scores || count_fractions(t, column, scores) > 0)
        return false;
    size_t n = 0;
    for (size_t row = 0; row < table_n_rows(t); row++)
        if (!isnan(scores[row]))
            scores[n++] = scores[row];
    return n > 0 && gsl_stats_median(scores, 1, n) < limit;
}

static bool has_exact_header(const table *t, const char *header) {
    int column = table_find(t, header);
    return column != TABLE_NO_COLUMN && !strcmp(table_header(t, column), header);
}

/* The second Open LLM Leaderboard takes chance off every score. Its tables are known by their headers, or by tests on
 * which they put most models far below what guessing gives: over 33 on MuSR, and 25 on GPQA. */
static bool table_has_chance_taken_off(const table *t) {
    return (has_exact_header(t, "MMLU-PRO") && has_exact_header(t, "#Params (B)")) || is_mostly_under(t, "MuSR", 28) ||
           (columns_find_scores(t, "IFEval") != TABLE_NO_COLUMN && is_mostly_under(t, "GPQA", 20));
}

/* A model that cannot follow the format may score far below chance, but a tenth of all models do not. */
static bool check_above_chance(const table *t, int column, const double *scores, const benchmark *b, errbuf *err) {
    size_t n = 0, n_low = 0;
    for (size_t row = 0, n_rows = table_n_rows(t); row < n_rows; row++) {
        n += scores[row] > 0;
        n_low += scores[row] > 0 && scores[row] < b->chance / 2;
    }
    const char *header = table_header(t, column);
    return n_low < 2 || 10 * n_low < n ||
           error_set(err,
                     "%s: column \"%s\": %zu scores lie far below chance. If chance was taken off, end the header in "
                     "(normalized); else add --column '%s=%s'",
                     table_name(t), header, n_low, b->name, header);
}

static bool check_percentages(const table *t, int column, const double *scores, double chance, errbuf *err) {
    for (size_t row = 0, n_rows = table_n_rows(t); row < n_rows; row++) {
        double score = scores[row];
        if (isnan(score) || (score > 1 && score <= 100))
            continue;
        const char *text = table_text(t, row, column);
        if (score < 0 || score > 100)
            error_set(err, "%s is not a score from 0 to 100", text);
        else if (chance > 0 && score > 0 && score <= 1 && !has_percent_sign(t, row, column))
            error_set(err,
                      "the score lies between 0 and 1, but the others are in percent; write %g if %s is a fraction, "
                      "else %s%%",
                      100 * score, text, text);
        else
            continue;
        return table_blame(t, row, column, err);
    }
    return true;
}

/* Rounds, so that 0.35 gives just what 35 reads as. */
static void rescale(const table *t, double *scores, double offset, double factor) {
    for (size_t row = 0; row < table_n_rows(t); row++)
        scores[row] = round((offset + factor * scores[row]) * 1e12) / 1e12;
}

double *scores_read(const catalog *c, const table *t, const table_layout *layout, int b, score_column from,
                    errbuf *err) {
    int column = from.column;
    double chance = c->benchmarks[b].chance;
    g_autofree double *scores = number_column(t, column, NUMBER_PLAIN, err);
    if (!scores)
        return NULL;
    const char *header = table_header(t, column);
    bool says_percent = header_has(t, column, "%") || header_has(t, column, "percent");
    size_t n_fractions = says_percent && chance == 0 ? 0 : count_fractions(t, column, scores);
    bool are_fractions =
        n_fractions > 0 && (chance > 0 || header_has(t, column, "fraction") || table_has_fractions(c, t, layout));
    if (!are_fractions && (n_fractions > 1 || n_fractions == table_n_rows(t))) {
        error_set(err,
                  "%s: column \"%s\": all scores lie between 0 and 1; end the header in (fraction) or (%%) to say "
                  "which they are",
                  table_name(t), header);
        return NULL;
    }
    if (are_fractions) {
        log_message(LOG_NOTE, "%s: reading \"%s\" as fractions", table_name(t), header);
        rescale(t, scores, 0, 100);
    }
    bool lacks_chance = chance > 0 && (header_has(t, column, "normalized") ||
                                       (!from.is_named && !are_fractions && b != MMLU &&
                                        !header_has(t, column, "raw") && table_has_chance_taken_off(t)));
    if (!check_percentages(t, column, scores, are_fractions || lacks_chance ? 0 : chance, err) ||
        !(lacks_chance || from.is_named || check_above_chance(t, column, scores, &c->benchmarks[b], err)))
        return NULL;
    if (lacks_chance) {
        log_message(LOG_NOTE, "%s: \"%s\" has chance taken off, as on the Open LLM Leaderboard; putting it back",
                    table_name(t), header);
        rescale(t, scores, chance, 1 - chance / 100);
    }
    return g_steal_pointer(&scores);
}
