#include "cli/plot_density/options.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/table_options.h"

static const double USUAL_FONT_PT = 8;

static plot_options options;
static struct {
    char **arguments;
    char *view, *format, *size, *width, *height, *font_size;
    typed_filter filter;
} typed;

static const GOptionEntry entries[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.chart.path,
     "A .webp, .png, .svg or .pdf file, or - (default: density.webp)", "FILE"},
    ONE("view", typed.view, "density (default), pareto, trend, fits, compression, divergence, training or position",
        "VIEW"),
    {"list", 0, 0, G_OPTION_ARG_NONE, &options.is_list, "Print the view's numbers and draw nothing", NULL},
    ONE("format", typed.format,
        "With --list: table (default), csv, jsonl, markdown or latex; else webp, png, svg or pdf", "FORMAT"),
    MANY("fields", options.fields, "With --list: print only these columns", "A,B"),
    ONE("size", typed.size, "The figure's size in pixels (2160x1260)", "WxH"),
    ONE("width", typed.width, "The figure's width in print, as in 3.3in, 84mm or 240pt", "LENGTH"),
    ONE("height", typed.height, "Its height in print (to suit the content)", "LENGTH"),
    ONE("font-size", typed.font_size, "The size of its text in print (8); none is ever under 7", "POINTS"),
    ONE("title", options.chart.title, "The figure's title", "TEXT"),
    MANY("highlight", options.study.highlights, "Mark and name this model; * matches any text", "NAME"),
    ONE("conversions", options.study.conversions_path,
        "Shift the density axes by this to_mmlu.csv, not by fits to TABLE", "FILE"),
    RESULTS_OPTIONS(options.study.results, "Add what compress_eval measured; - is standard input"),
    ONE("sources", options.study.sources_path, "Draw hollow the values that this file calls estimated", "FILE"),
    MANY("enable", options.study.enabled, "Show this benchmark; SWE-Bench-Pro is off by default", "BENCHMARK"),
    MANY("disable", options.study.disabled, "Leave out this benchmark", "BENCHMARK"),
    {"above-chance", 0, 0, G_OPTION_ARG_NONE, &options.study.is_above_chance,
     "Count only the part of each score that is above chance", NULL},
    FILTER_OPTIONS(options.study.filter, typed.filter),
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
               "  plot_density --view pareto --list --max-size 8 --context 32k\n"
               "  plot_density --view training --with results --width 3.3in -o training.pdf\n"
               "  compress_eval -m 'models/*.gguf' text.txt --format csv | plot_density --view compression --with -",
    .details = TABLE_HELP
    "\n\n"
    "--enable, --disable, --type, --family and --benchmark-version may be repeated or take a list with commas.",
    .options = entries,
};

static bool read_view(study_options *o, errbuf *err) {
    int view = VIEW_DENSITY;
    if (!command_choice("--view", typed.view, study_view_names, &view, err))
        return false;
    o->view = view;
    if (view >= VIEW_COMPRESSION && !o->results.paths)
        return error_usage(err, "--view %s needs --with RESULTS, from compress_eval", study_view_names[view]);
    if (view == VIEW_TREND && o->results.paths)
        return error_usage(err, "--view trend cannot show --with: measured files have no release date");
    g_autofree char *filtered = filter_describe(&o->filter);
    if (view >= VIEW_TRAINING && *filtered)
        return error_usage(err, "--view %s shows no table to filter; choose with --model and --dataset",
                           study_view_names[view]);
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

/* Leaves *points alone when text is NULL. A point is PDF's, 1/72 inch. */
static bool read_length(const char *option, const char *text, double font_pt, double *points, errbuf *err) {
    static const struct {
        const char *name;
        double points;
    } units[] = {{"in", 72}, {"cm", 72 / 2.54}, {"mm", 72 / 25.4}, {"pt", 1}};
    for (size_t i = 0; text && i < G_N_ELEMENTS(units); i++) {
        g_autofree char *number =
            g_str_has_suffix(text, units[i].name) ? g_strstrip(g_strndup(text, strlen(text) - 2)) : NULL;
        if (!number || !text_to_double(g_strdelimit(number, ",", '.'), points))
            continue;
        *points *= units[i].points;
        return (*points >= CHART_MIN_SIDE_EMS * font_pt && *points <= CHART_MAX_SIDE_PT) ||
               error_usage(err, "%s: with text of %g points, a side is from %.1fin to %din", option, font_pt,
                           ceil(CHART_MIN_SIDE_EMS * font_pt / 7.2) / 10, CHART_MAX_SIDE_PT / 72);
    }
    return !text || error_usage(err, "%s: \"%s\" is not a length in in, cm, mm or pt, as in 3.3in", option, text);
}

static bool read_printed_size(chart_options *o, errbuf *err) {
    if (!typed.width)
        return !(typed.height || typed.font_size) ||
               error_usage(err, "--height and --font-size need --width, as in --width 3.3in");
    if (typed.size)
        return error_usage(err, "--size is in pixels and --width is for print; give one of them");
    g_autofree char *font_size = g_strdup(typed.font_size);
    if (font_size && g_str_has_suffix(font_size, "pt"))
        font_size[strlen(font_size) - 2] = '\0';
    o->font_pt = USUAL_FONT_PT;
    if (font_size && !(text_to_double(font_size, &o->font_pt) && o->font_pt >= CHART_MIN_FONT_PT && o->font_pt <= 72))
        return error_usage(err, "--font-size: \"%s\" is not a number of points from %d to 72", typed.font_size,
                           CHART_MIN_FONT_PT);
    return read_length("--width", typed.width, o->font_pt, &o->width_pt, err) &&
           read_length("--height", typed.height, o->font_pt, &o->height_pt, err);
}

static bool read_image_options(errbuf *err) {
    int format = CHART_WEBP;
    if (options.fields)
        return error_usage(err, "--fields is for --list");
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
    return read_size(err) && read_printed_size(&options.chart, err);
}

static bool read_list_options(errbuf *err) {
    int format = SHEET_TABLE;
    if (options.chart.path)
        return error_usage(err, "--list prints to standard output and draws nothing, so it takes no --output");
    if (!command_choice("--format", typed.format, sheet_format_names, &format, err))
        return false;
    options.list_format = format;
    table_options_split(&options.fields);
    return true;
}

const plot_options *plot_options_parse(char **argv, errbuf *err) {
    if (!(typed.arguments = command_parse(&plot_density, argv, err)))
        return NULL;
    table_options_split(&options.study.enabled);
    table_options_split(&options.study.disabled);
    bool ok = table_options_read_path(typed.arguments, &options.study.catalog, err) &&
              table_options_read_filter(&typed.filter, &options.study.filter, err) &&
              table_options_check_results(&options.study.results, err) && read_view(&options.study, err) &&
              (options.is_list ? read_list_options(err) : read_image_options(err));
    return ok ? &options : NULL;
}
