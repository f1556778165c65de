/* correlate: fits the lines that convert benchmark scores to MMLU. */
#include "cli/correlate/run.h"
#include "cli/table_options.h"

static correlate_options options;
static char *format_name;
static typed_filter typed;

static const GOptionEntry entries[] = {
    ONE("output-dir", options.output_dir, "Write the files here, not in the current folder", "DIR"),
    ONE("format", format_name, "Print as table (default), csv, jsonl, markdown or latex", "FORMAT"),
    MANY("fields", options.fields, "Print only these columns", "A,B"),
    ONE("by", options.by, "Fit the rows with each value of this column apart", "COLUMN"),
    ONE("sources", options.sources_path, "Weight rows by the quality of their sources", "FILE"),
    RESULTS_OPTIONS(options.results, "Predict MMLU from what compress_eval measured"),
    ONE("x", options.x, "Fit any two columns of any table: the predictor", "COLUMN"),
    ONE("y", options.y, "The column to predict from --x", "COLUMN"),
    FILTER_OPTIONS(options.filter, typed),
    TABLE_OPTIONS(options.catalog),
    G_OPTION_ENTRY_NULL,
};

static const command correlate = {
    .program = "correlate",
    .arguments = "[TABLE]",
    .summary = "Fits the lines that convert benchmark scores to MMLU, and says how far to trust them.\n\n"
               "Examples:\n"
               "  correlate\n"
               "  correlate models.csv --by Type --format csv\n"
               "  correlate --until 2024 --format latex\n"
               "  correlate --with results\n"
               "  correlate --x MMLU-Pro --y LiveCodeBench",
    .details = TABLE_HELP
    "\n\n"
    "The fits are printed, and written to to_mmlu.csv and correlation-diagnostics.csv. With a filter, --by,\n"
    "--sources or --with, files are written only under --output-dir; with --x and --y, none are.",
    .options = entries,
};

static bool check_options(errbuf *err) {
    const catalog_options *c = &options.catalog;
    if (!options.x != !options.y)
        return error_usage(err, "--x and --y go together");
    if (options.x && (options.output_dir || options.sources_path || options.results.paths || c->benchmarks ||
                      c->has_quantized_scores || options.filter.versions))
        return error_usage(err,
                           "--x and --y take only --by, --format, --fields, --add, --column and the filters on models");
    return (!(options.by && options.results.paths) || error_usage(err, "--by and --with cannot be used together")) &&
           table_options_check_results(&options.results, err);
}

static bool run(char **argv, errbuf *err) {
    g_auto(GStrv) arguments = command_parse(&correlate, argv, err);
    int format = SHEET_TABLE;
    if (!arguments || !table_options_read_path(arguments, &options.catalog, err) ||
        !table_options_read_filter(&typed, &options.filter, err) ||
        !command_choice("--format", format_name, sheet_format_names, &format, err) || !check_options(err))
        return false;
    options.format = format;
    table_options_split(&options.fields);
    options.catalog.needs_no_scores = options.x;
    return options.x ? run_columns(&options, err) : run_conversions(&options, err);
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    errbuf err = {0};
    return command_finish(run(argv, &err), &err);
}
