/* The options with which correlate and plot_density describe the table of models, the results and the filter. */
#pragma once

#include "cli/command.h"
#include "density/filter.h"

/* The filter's options that are still text. */
typedef struct {
    char *since, *until, *min_size, *max_size, *min_params, *max_params, *context;
} typed_filter;

/* Entries for a GOptionEntry array. */
// clang-format off
#define ONE(name, place, help, value) {name, 0, 0, G_OPTION_ARG_FILENAME, &(place), help, value}
#define MANY(name, place, help, value) {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(place), help, value}

#define TABLE_OPTIONS(catalog)                                                                                         \
    MANY("add", (catalog).additions, "Add or correct rows from this table", "TABLE"),                                  \
    MANY("column", (catalog).columns,                                                                                  \
         "Read name, date, size, params, family, type, quantization or a benchmark from another column", "KEY=HEADER"),\
    MANY("benchmark", (catalog).benchmarks,                                                                            \
         "Take one more score column as a benchmark; CHANCE is the score of a blind guess (0)", "HEADER[:CHANCE]"),    \
    {"quantized-scores", 0, 0, G_OPTION_ARG_NONE, &(catalog).has_quantized_scores,                                     \
     "Use columns such as \"Quantized MMLU\" where they are filled", NULL}

#define RESULTS_OPTIONS(results, help)                                                                                 \
    MANY("with", (results).paths, help, "RESULTS"),                                                                    \
    MANY("model", (results).models, "Of the results, keep the models that match", "GLOB"),                             \
    MANY("dataset", (results).datasets, "Of the results, keep the datasets that match", "GLOB"),                       \
    MANY("match", (results).matches, "Take a measured file for this model of the table, or for none", "FILE=[MODEL]")

#define FILTER_OPTIONS(filter, typed)                                                                                  \
    MANY("type", (filter).types, "Keep models of this type: base, instruct or reasoning", "TYPE"),                     \
    MANY("family", (filter).families, "Keep models of this family", "FAMILY"),                                         \
    ONE("since", (typed).since, "Keep models released on or after this day, month or year", "DATE"),                   \
    ONE("until", (typed).until, "Keep models released up to the end of this day, month or year", "DATE"),              \
    ONE("min-size", (typed).min_size, "Keep files of at least this size", "GB"),                                       \
    ONE("max-size", (typed).max_size, "Keep files of at most this size", "GB"),                                        \
    ONE("context", (typed).context, "Count the cache for this many tokens against --max-size, as in 32k", "TOKENS"),   \
    ONE("min-params", (typed).min_params, "Keep models with at least this many billion parameters", "N"),              \
    ONE("max-params", (typed).max_params, "Keep models with at most this many billion parameters", "N"),               \
    MANY("benchmark-version", (filter).versions, "Of a benchmark that has versions, keep the scores of this one",      \
         "[BENCHMARK=]VERSION")
// clang-format on

#define TABLE_HELP                                                                                                     \
    "TABLE is a CSV file with the columns \"Model Name\", at least one of MMLU, MMLU-Pro, MMLU-Redux, SWE-Bench-Pro\n" \
    "and LiveCodeBench, and for densities \"Model Release Date\" and \"Quantized Model Size\" (GB). It defaults to\n"  \
    "./llm.csv, or else to the built-in table; - is standard input. RESULTS is a results folder of compress_eval,\n"   \
    "or its rows as csv or jsonl."

/* Takes the one argument, if there is one, as the table's path. */
MUST_USE bool table_options_read_path(char **arguments, catalog_options *options, errbuf *err);
MUST_USE bool table_options_read_filter(const typed_filter *typed, filter *f, errbuf *err);
MUST_USE bool table_options_check_results(const measured_options *results, errbuf *err);
/* Turns values that are lists with commas into one list. */
void table_options_split(char ***values);
