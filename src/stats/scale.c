#include "stats/scale.h"

#include <glib.h>
#include <math.h>

static double forward(const scale *s, double value) {
    return s->kind == SCALE_LOG ? log10(value) : value;
}

static double backward(const scale *s, double position) {
    return s->kind == SCALE_LOG ? pow(10, CLAMP(position, -300, 300)) : position;
}

scale scale_empty(scale_kind kind) {
    return (scale){kind, INFINITY, -INFINITY};
}

void scale_include(scale *s, double value) {
    if (!isfinite(value) || (s->kind == SCALE_LOG && value <= 0))
        return;
    s->low = MIN(s->low, value);
    s->high = MAX(s->high, value);
}

void scale_pad(scale *s, double below, double above) {
    if (s->low > s->high)
        s->low = s->high = s->kind == SCALE_DATE ? 730120 /* 2000-01-01 */ : 1;
    double low = forward(s, s->low), high = forward(s, s->high);
    double margin = s->kind == SCALE_DATE ? 45 : s->kind == SCALE_LOG ? 0.15 : fmax(0.05 * fabs(high), 1e-9);
    bool is_narrow = high - low < (s->kind == SCALE_DATE ? 2 * margin : 1e-6 * margin);
    low -= is_narrow ? margin : 0;
    high += is_narrow ? margin : 0;
    s->low = backward(s, low - below * (high - low));
    s->high = backward(s, high + above * (high - low));
}

double scale_fraction(const scale *s, double value) {
    if (s->kind == SCALE_LOG)
        return log(value / s->low) / log(s->high / s->low);
    return (value - s->low) / (s->high - s->low);
}

/* Ticks on trial: n counts on past the room for them. */
typedef struct {
    const scale *s;
    scale_tick *ticks;
    size_t n;
} tick_list;

static scale_tick *add_tick(tick_list *list, double value) {
    if (!(value >= list->s->low && value <= list->s->high) || list->n++ >= SCALE_MAX_TICKS)
        return NULL;
    list->ticks[list->n - 1].value = value;
    return &list->ticks[list->n - 1];
}

static void add_number(tick_list *list, double value) {
    scale_tick *tick = add_tick(list, value);
    if (!tick)
        return;
    int n_thousands =
        list->s->kind == SCALE_COUNT && list->s->high >= 1e4 && value > 0 ? CLAMP((int)log10(value) / 3, 0, 3) : 0;
    g_ascii_formatd(tick->label, sizeof tick->label, "%.10g", value / pow(1000, n_thousands) + 0.0);
    g_strlcat(tick->label, (const char *[]){"", "k", "M", "B"}[n_thousands], sizeof tick->label);
}

static void linear_ticks(tick_list *list, size_t n_wanted) {
    static const double factors[] = {1, 2, 5, 10, 20};
    double span = list->s->high - list->s->low, power = pow(10, floor(log10(span / (double)n_wanted)));
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
        double step = factors[i] * power, first = ceil(list->s->low / step);
        list->n = 0;
        for (size_t j = 0; j <= n_wanted; j++)
            add_number(list, (first + (double)j) * step);
        if (list->n <= n_wanted)
            return;
    }
}

static void log_ticks(tick_list *list, size_t n_wanted) {
    static const double patterns[][7] = {{1, 1.5, 2, 3, 5, 7}, {1, 2, 5}, {1, 3}, {1}};
    int first = (int)floor(log10(list->s->low)), last = (int)ceil(log10(list->s->high));
    for (size_t attempt = 0; attempt == 0 || list->n > n_wanted; attempt++) {
        size_t pattern = MIN(attempt, G_N_ELEMENTS(patterns) - 1);
        int stride = 1 + (int)(attempt - pattern);
        list->n = 0;
        for (int exponent = first; exponent <= last; exponent++)
            for (const double *factor = patterns[pattern]; *factor != 0 && exponent % stride == 0; factor++)
                add_number(list, *factor * pow(10, exponent));
    }
    if (list->n < 4 && last - first <= 2)
        linear_ticks(list, n_wanted);
}

static void add_month(tick_list *list, const GDate *date, bool shows_month) {
    static const char names[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    scale_tick *tick = add_tick(list, g_date_get_julian(date));
    if (tick)
        g_snprintf(tick->label, sizeof tick->label, "%s%s%d", shows_month ? names[g_date_get_month(date) - 1] : "",
                   shows_month ? " " : "", g_date_get_year(date));
}

/* A year alone takes little more than half the room of a month with its year. */
static void date_ticks(tick_list *list, size_t n_wanted) {
    static const int steps_months[] = {1, 3, 6, 12, 24, 60, 120, 600, 2400};
    for (size_t i = 0; i < G_N_ELEMENTS(steps_months); i++) {
        int step = steps_months[i], step_years = MAX(step / 12, 1);
        GDate date;
        g_date_clear(&date, 1);
        g_date_set_julian(&date, (guint32)list->s->low);
        g_date_set_dmy(&date, 1, G_DATE_JANUARY, g_date_get_year(&date) / step_years * step_years);
        for (list->n = 0; g_date_get_julian(&date) <= list->s->high; g_date_add_months(&date, step))
            add_month(list, &date, step < 12);
        if (list->n <= MIN(step < 12 ? n_wanted : n_wanted * 5 / 3, SCALE_MAX_TICKS))
            return;
    }
}

size_t scale_ticks(const scale *s, size_t n_wanted, scale_tick ticks[SCALE_MAX_TICKS]) {
    tick_list list = {s, ticks, 0};
    n_wanted = CLAMP(n_wanted, 2, SCALE_MAX_TICKS);
    switch (s->kind) {
    case SCALE_COUNT:
    case SCALE_LINEAR: linear_ticks(&list, n_wanted); break;
    case SCALE_LOG: log_ticks(&list, n_wanted); break;
    case SCALE_DATE: date_ticks(&list, n_wanted); break;
    }
    return MIN(list.n, SCALE_MAX_TICKS);
}
