#include "cli/table_options.h"

#include <math.h>
#include <string.h>

#include "table/date.h"
#include "table/number.h"

bool table_options_read_path(char **arguments, catalog_options *options, errbuf *err) {
    options->path = arguments[0];
    return !arguments[0] || !arguments[1] ||
           error_usage(err, "only one TABLE is read, but \"%s\" follows \"%s\"; --add takes another", arguments[1],
                       arguments[0]);
}

bool table_options_check_results(const measured_options *results, errbuf *err) {
    return results->paths || !(results->models || results->datasets || results->matches) ||
           error_usage(err, "--model, --dataset and --match are for the results that --with names");
}

void table_options_split(char ***values) {
    if (!*values)
        return;
    g_autofree char *joined = g_strjoinv(",", *values);
    g_strfreev(*values);
    *values = g_strsplit(joined, ",", -1);
    for (char **value = *values; *value; value++)
        g_strstrip(*value);
}

static bool read_limit(const char *option, const char *text, number_kind kind, double *limit, errbuf *err) {
    *limit = NAN;
    if (text && !number_parse(text, kind, limit, err))
        return error_usage(err, "%s: %s", option, err->message);
    return !(*limit < 0) || error_usage(err, "%s: %s is below zero", option, text);
}

static bool read_day(const char *option, const char *text, bool is_end, double *day, errbuf *err) {
    double first = NAN, last = NAN;
    if (text && !date_parse(text, &first, &last, err))
        return error_usage(err, "%s: %s", option, err->message);
    *day = is_end ? last : first;
    return true;
}

static bool check_order(limits l, const char *low_option, const char *high_option, errbuf *err) {
    return !(l.low > l.high) || error_usage(err, "%s lies beyond %s", low_option, high_option);
}

/* As model cards write it, 32k is 32,768. */
static bool read_context(const char *text, double *n_tokens, errbuf *err) {
    int64_t n = 0;
    bool has_k = text && (g_str_has_suffix(text, "k") || g_str_has_suffix(text, "K"));
    g_autofree char *digits = text ? g_strndup(text, strlen(text) - has_k) : NULL;
    if (!command_integer("--context", digits, 1, 1 << 30, &n, err))
        return false;
    *n_tokens = (double)n * (has_k ? 1024 : 1);
    return true;
}

bool table_options_read_filter(const typed_filter *typed, filter *f, errbuf *err) {
    char ***lists[] = {&f->types, &f->families, &f->versions};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        table_options_split(lists[i]);
    return read_day("--since", typed->since, false, &f->days.low, err) &&
           read_day("--until", typed->until, true, &f->days.high, err) &&
           read_limit("--min-size", typed->min_size, NUMBER_GIGABYTES, &f->size_gb.low, err) &&
           read_limit("--max-size", typed->max_size, NUMBER_GIGABYTES, &f->size_gb.high, err) &&
           read_limit("--min-params", typed->min_params, NUMBER_BILLIONS, &f->parameters_b.low, err) &&
           read_limit("--max-params", typed->max_params, NUMBER_BILLIONS, &f->parameters_b.high, err) &&
           read_context(typed->context, &f->context_tokens, err) && check_order(f->days, "--since", "--until", err) &&
           check_order(f->size_gb, "--min-size", "--max-size", err) &&
           check_order(f->parameters_b, "--min-params", "--max-params", err);
}
