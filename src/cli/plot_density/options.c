#include "cli/plot_density/options.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "cli/table_options.h"
#include "table/date.h"
#include "table/number.h"

static plot_options options = {.chart = {.width_px = 2160, .height_px = 1260}};
static struct {
    char **arguments;
    char *view, *format, *size, *since, *until, *min_size, *max_size, *min_params, *max_params;
} typed;

#define ONE(name, place, help, value)                                                                                  \
    { name, 0, 0, G_OPTION_ARG_FILENAME, &(place), help, value }
#define MANY(name, place, help, value)                                                                                 \
    { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(place), help, value }

static const GOptionEntry entries[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.chart.path,
     "A .webp, .png, .svg or .pdf file, or - (default: density.webp)", "FILE"},
    ONE("view", typed.view, "density (default), pareto, trend, fits or compression", "VIEW"),
    {"list", 0, 0, G_OPTION_ARG_NONE, &options.is_list, "Print the view's numbers and draw nothing", NULL},
    ONE("format", typed.format, "With --list: table (default), csv, jsonl or markdown; else webp, png, svg or pdf",
        "FORMAT"),
    ONE("size", typed.size, "The figure's size in pixels (2160x1260)", "WxH"),
    ONE("title", options.chart.title, "The figure's title", "TEXT"),
    MANY("highlight", options.study.highlights, "Mark and name this model; * matches any text", "NAME"),
    ONE("conversions", options.study.conversions_path,
        "Take the conversions from a to_mmlu.csv, not from fits to TABLE", "FILE"),
    MANY("with", options.study.results_paths, "Add compress_eval's results in CSV; - is standard input", "RESULTS"),
    ONE("sources", options.study.sources_path, "Draw hollow the values that this file calls estimated", "FILE"),
    MANY("enable", options.study.enabled, "Show this benchmark; SWE-Bench-Pro is off by default", "BENCHMARK"),
    MANY("disable", options.study.disabled, "Leave out this benchmark", "BENCHMARK"),
    {"above-chance", 0, 0, G_OPTION_ARG_NONE, &options.study.is_above_chance,
     "Count only the part of each score that is above chance", NULL},
    MANY("type", options.study.filter.types, "Keep models of this type: base, instruct or reasoning", "TYPE"),
    MANY("family", options.study.filter.families, "Keep models of this family", "FAMILY"),
    ONE("since", typed.since, "Keep models released on or after this day, month or year", "DATE"),
    ONE("until", typed.until, "Keep models released up to the end of this day, month or year", "DATE"),
    ONE("min-size", typed.min_size, "Keep files of at least this size", "GB"),
    ONE("max-size", typed.max_size, "Keep files of at most this size", "GB"),
    ONE("min-params", typed.min_params, "Keep models with at least this many billion parameters", "N"),
    ONE("max-params", typed.max_params, "Keep models with at most this many billion parameters", "N"),
    MANY("benchmark-version", options.study.filter.versions,
         "Of a benchmark that has versions, keep the scores of this one", "[BENCHMARK=]VERSION"),
    TABLE_OPTIONS(options.study.catalog),
    G_OPTION_ENTRY_NULL,
};

static const command plot_density = {
    .program = "plot_density",
    .arguments = "[TABLE]",
    .summary = "Draws how much open language models know per gigabyte, or lists the numbers.\n\n"
               "Examples:\n"
               "  plot_density\n"
               "  plot_density models.csv --view trend -o trend.pdf\n"
               "  plot_density --view pareto --list --max-size 8\n"
               "  compress_eval -m 'models/*.gguf' text.txt --format csv | plot_density --view compression --with -",
    .details = TABLE_HELP
    "\n\n"
    "--enable, --disable, --type, --family and --benchmark-version may be repeated or take a list with commas.",
    .options = entries,
};

static void split_commas(char ***values) {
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

static bool read_filter(filter *f, errbuf *err) {
    char ***lists[] = {&f->types, &f->families, &f->versions, &options.study.enabled, &options.study.disabled};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        split_commas(lists[i]);
    return read_day("--since", typed.since, false, &f->days.low, err) &&
           read_day("--until", typed.until, true, &f->days.high, err) &&
           read_limit("--min-size", typed.min_size, NUMBER_GIGABYTES, &f->size_gb.low, err) &&
           read_limit("--max-size", typed.max_size, NUMBER_GIGABYTES, &f->size_gb.high, err) &&
           read_limit("--min-params", typed.min_params, NUMBER_BILLIONS, &f->parameters_b.low, err) &&
           read_limit("--max-params", typed.max_params, NUMBER_BILLIONS, &f->parameters_b.high, err) &&
           check_order(f->days, "--since", "--until", err) &&
           check_order(f->size_gb, "--min-size", "--max-size", err) &&
           check_order(f->parameters_b, "--min-params", "--max-params", err);
}

static bool read_view(study_options *o, errbuf *err) {
    int view = VIEW_DENSITY;
    if (!command_choice("--view", typed.view, study_view_names, &view, err))
        return false;
    o->view = view;
    if (view == VIEW_COMPRESSION && !o->results_paths)
        return error_usage(err, "--view compression needs --with RESULTS, from compress_eval --format csv");
    if (view == VIEW_TREND && o->results_paths)
        return error_usage(err, "--view trend cannot show --with: measured files have no release date");
    return view != VIEW_FITS || !o->conversions_path ||
           error_usage(err, "--view fits shows the fits to TABLE, so it takes no --conversions");
}

static bool read_size(errbuf *err) {
    if (!typed.size)
        return true;
    g_auto(GStrv) sides = g_strsplit_set(typed.size, "xX", -1);
    int64_t width, height;
    if (g_strv_length(sides) != 2)
        return error_usage(err, "--size: \"%s\" is not WIDTHxHEIGHT, as in 2160x1260", typed.size);
    if (!command_integer("--size", sides[0], CHART_MIN_SIDE_PX, CHART_MAX_SIDE_PX, &width, err) ||
        !command_integer("--size", sides[1], CHART_MIN_SIDE_PX, CHART_MAX_SIDE_PX, &height, err))
        return false;
    if (width * height > CHART_MAX_PIXELS || width > 8 * height || height > 8 * width)
        return error_usage(err,
                           "--size: a figure has at most %d million pixels, and no side more than 8 times the other",
                           CHART_MAX_PIXELS / 1000000);
    options.chart.width_px = (int)width;
    options.chart.height_px = (int)height;
    return true;
}

static bool read_image_options(errbuf *err) {
    int format = CHART_WEBP;
    if (!command_choice("--format without --list", typed.format, chart_format_names, &format, err))
        return false;
    if (!options.chart.path)
        options.chart.path = g_strconcat("density.", chart_format_names[format], NULL);
    g_autofree char *name = g_path_get_basename(options.chart.path);
    const char *dot = strrchr(name, '.');
    int named_format = format;
    if (dot && !command_choice("the extension of --output", dot + 1, chart_format_names, &named_format, err))
        return false;
    if (typed.format && named_format != format)
        return error_usage(err, "--format %s disagrees with the name %s", typed.format, name);
    if (!strcmp(options.chart.path, "-") && format != CHART_SVG && isatty(STDOUT_FILENO))
        return error_usage(err, "-o - would write an image to the terminal; pipe or redirect it");
    options.chart.format = named_format;
    return read_size(err);
}

static bool read_list_options(errbuf *err) {
    int format = SHEET_TABLE;
    if (options.chart.path)
        return error_usage(err, "--list prints to standard output and draws nothing, so it takes no --output");
    if (!command_choice("--format", typed.format, sheet_format_names, &format, err))
        return false;
    options.list_format = format;
    return true;
}

const plot_options *plot_options_parse(char **argv, errbuf *err) {
    bool ok = (typed.arguments = command_parse(&plot_density, argv, err)) &&
              table_options_path(typed.arguments, &options.study.table_path, err) && read_view(&options.study, err) &&
              read_filter(&options.study.filter, err) &&
              (options.is_list ? read_list_options(err) : read_image_options(err));
    return ok ? &options : NULL;
}
