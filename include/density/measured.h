/* compress_eval's results as one figure for each file, and the bridge from them to the table of models. */
#pragma once

#include "density/catalog.h"
#include "stats/fit.h"
#include "table/sheet.h"

#define MEASURED_LOSSY "the tokenizer dropped or rewrote text"

typedef struct {
    char **paths;              /* Folders or files, then NULL; NULL if there are no results. */
    char **models, **datasets; /* Globs, likewise. */
    char **matches;            /* FILE=MODEL, likewise. */
} measured_options;

typedef struct {
    const char *name;
    double size_gb, parameters_b, cache_gb_per_token, fixed_cache_gb;
    estimate mmlu;      /* From the full five-shot MMLU on this very file; else NaN. */
    estimate value;     /* The leaderboard's mean over the datasets that every file was scored on. */
    double density;     /* ln(C_xz / C) per GB; NaN without xz, or if no better than it. */
    const char *caveat; /* What the leaderboard notes about it, or NULL. */
    bool is_ranked;     /* Not if its value is missing, or is not comparable with the others'. */
    bool is_chat_tuned;
    bool is_tied; /* With the file that the leaderboard ranks just above it. */

    size_t row;         /* Set by measured_join(): the same model in the catalog, or NO_ROW. */
    double equivalent;  /* Set by measured_calibrate(): its own MMLU, or that row's equivalent if it stands for it. */
    estimate predicted; /* Likewise: MMLU-equivalent from C, for the other files. */
    double memory_gb;   /* Set by filter_files(). */
    bool is_frontier;   /* Set by measured_frontier(). */
} measured_file;

/* What the results of one leaderboard have in common. The strings may be NULL. */
typedef struct {
    double chunk;
    const char *selection, *reference;
} measured_settings;

typedef struct {
    bool is_divergence;   /* The files' values are KL divergences, not compression rates. */
    GPtrArray *files;     /* Of measured_file, the best first. */
    GPtrArray *baselines; /* Likewise, for xz and the other classical compressors. */
    GPtrArray *datasets;  /* Their names. */
    measured_settings settings;
} measured;

/* Returns NULL and fills err on failure. Release with measured_free(). */
measured *measured_read(const measured_options *options, bool is_divergence, errbuf *err);
/* The same for a list as from rows_new(). */
measured *measured_from_rows(const GPtrArray *rows, bool is_divergence, errbuf *err);
void measured_free(measured *m); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(measured, measured_free)

/* Finds each file's row by its name, or by the first of matches that fits it. */
MUST_USE bool measured_join(measured *m, const catalog *c, char *const *matches, errbuf *err);
/* Fits MMLU-equivalent, as the given rows (size_t) define it, to the files' compression rates, and predicts it for
 * the files that have none. A published score is for the unquantized weights, so a model's best file stands for it,
 * unless that is heavily quantized. */
fit measured_calibrate(const GPtrArray *files, const catalog *c, const GArray *rows);
/* Marks the files that no smaller one beats, and returns them by size. Release with g_ptr_array_unref(). */
GPtrArray *measured_frontier(const GPtrArray *files);
/* Lists files, the best first, with what the calibration says of each. */
void measured_print(const GPtrArray *files, const catalog *c, const fit *calibration, bool has_context,
                    sheet_target *to);
void measured_print_divergences(const GPtrArray *files, const char *reference, bool has_context, sheet_target *to);
