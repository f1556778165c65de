/* correlate: fits the lines that convert benchmark scores to MMLU. */
#include "cli/correlate/run.h"
#include "cli/table_options.h"

static correlate_options options;
static char *format_name;

static const GOptionEntry entries[] = {
    {"output-dir", 0, 0, G_OPTION_ARG_FILENAME, &options.output_dir, "Write the files here, not in the current folder",
     "DIR"},
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "Print as table (default), csv, jsonl or markdown", "FORMAT"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &options.by, "Fit the rows with each value of this column apart", "COLUMN"},
    {"sources", 0, 0, G_OPTION_ARG_FILENAME, &options.sources_path, "Weight rows by the quality of their sources",
     "FILE"},
    {"with", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.results_paths,
     "Predict MMLU from compress_eval's results in CSV", "RESULTS"},
    {"x", 0, 0, G_OPTION_ARG_FILENAME, &options.x, "Fit any two columns of any table: the predictor", "COLUMN"},
    {"y", 0, 0, G_OPTION_ARG_FILENAME, &options.y, "The column to predict from --x", "COLUMN"},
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
               "  correlate --with results.csv\n"
               "  correlate --x MMLU-Pro --y LiveCodeBench",
    .details = TABLE_HELP
    "\n\n"
    "The fits are printed, and written to to_mmlu.csv and correlation-diagnostics.csv. With --by, --sources or\n"
    "--with, files are written only under --output-dir; with --x and --y, none are.",
    .options = entries,
};

static bool check_options(errbuf *err) {
    const catalog_options *c = &options.catalog;
    if (!options.x != !options.y)
        return error_usage(err, "--x and --y go together");
    if (options.x && (options.output_dir || options.sources_path || options.results_paths || c->columns ||
                      c->benchmarks || c->has_quantized_scores))
        return error_usage(err, "--x and --y take no options but --by and --format");
    return !(options.by && options.results_paths) || error_usage(err, "--by and --with cannot be used together");
}

static bool run(char **argv, errbuf *err) {
    g_auto(GStrv) arguments = command_parse(&correlate, argv, err);
    int format = SHEET_TABLE;
    if (!arguments || !table_options_path(arguments, &options.table_path, err) ||
        !command_choice("--format", format_name, sheet_format_names, &format, err) || !check_options(err))
        return false;
    options.format = format;
    return options.x ? run_columns(&options, err) : run_conversions(&options, err);
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    errbuf err = {0};
    return command_finish(run(argv, &err), &err);
}
