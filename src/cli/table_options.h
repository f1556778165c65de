/* The options with which correlate and plot_density describe the table of models. */
#pragma once

#include "cli/command.h"

/* Entries for a GOptionEntry array, which fill a catalog_options. */
// clang-format off
#define TABLE_OPTIONS(catalog)                                                                                         \
    {"column", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(catalog).columns,                                                  \
     "Read name, date, size, params, family, type, quantization or a benchmark from another column", "KEY=HEADER"},    \
    {"benchmark", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(catalog).benchmarks,                                            \
     "Take one more score column as a benchmark; CHANCE is the score of a blind guess (0)", "HEADER[:CHANCE]"},        \
    {"quantized-scores", 0, 0, G_OPTION_ARG_NONE, &(catalog).has_quantized_scores,                                     \
     "Use columns such as \"Quantized MMLU\" where they are filled", NULL}
// clang-format on

#define TABLE_HELP                                                                                                     \
    "TABLE is a CSV file with the columns \"Model Name\", \"Model Release Date\", \"Quantized Model Size\" (GB) and\n" \
    "at least one of MMLU, MMLU-Pro, MMLU-Redux, SWE-Bench-Pro and LiveCodeBench (percent). It defaults to\n"          \
    "./llm.csv, or else to the built-in table; - is standard input."

/* Sets *path to the one argument, or NULL if there is none. */
static inline bool table_options_path(char **arguments, const char **path, errbuf *err) {
    *path = arguments[0];
    return !arguments[0] || !arguments[1] ||
           error_usage(err, "only one TABLE is read, but \"%s\" follows \"%s\"", arguments[1], arguments[0]);
}
