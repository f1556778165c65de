#include "report/report.h"

#include <math.h>

#include "base/text.h"
#include "report/legend.h"
#include "report/print.h"

const char *const report_format_names[] = {"table", "csv", "jsonl", "markdown", "latex", "html", NULL};

static bool prints_rows(report_format format) {
    return format == REPORT_CSV || format == REPORT_JSONL;
}

bool report_shows_hashes(report_format format) {
    return prints_rows(format) || format == REPORT_HTML;
}

static bool require_complete(const GPtrArray *boards, errbuf *err) {
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < boards->len; i++)
        legend_list_missing(boards->pdata[i], missing);
    if (!missing->len)
        return true;
    /* A missing shard is missed by the board of every chunk size, and is named once. */
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < missing->len; i++)
        if (g_hash_table_add(named, missing->pdata[i]))
            g_string_append_printf(list, "%s%s", i ? "; " : "", (char *)missing->pdata[i]);
    return error_set(err, "work is missing: %s", list->str);
}

static bool is_named_in_run(const row *r, const char *name) {
    g_autofree char *in_run = r->run ? g_strconcat(r->run, "/", r->model, NULL) : NULL;
    return !g_strcmp0(in_run, name);
}

/* Turns *against, which may be RUN/NAME, into the name that the rows have. */
static bool find_base(const GPtrArray *rows, const char **against, errbuf *err) {
    g_autoptr(GHashTable) models = g_hash_table_new(NULL, NULL);
    const char *checkpoint = NULL;
    for (guint i = 0; i < rows->len; i++) {
        const row *r = rows->pdata[i];
        if (g_hash_table_add(models, (char *)r->model) && is_named_in_run(r, *against))
            checkpoint = r->model;
    }
    if (g_hash_table_contains(models, row_intern(*against)))
        return true;
    if (checkpoint) {
        *against = checkpoint;
        return true;
    }
    guint n_names;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(models, &n_names);
    qsort(names, n_names, sizeof *names, text_compare_items);
    g_autofree char *suggestion = text_suggest(*against, names);
    return error_usage(err, "--against: no model in the results is called \"%s\"; %s", *against, suggestion);
}

/* Only rows of a results folder know which answers flipped. */
static row_flips find_flips(const row *r, const row *base, row_measure measure) {
    double change = row_value(r, measure) - row_value(base, measure), margin = row_paired_margin(r, base, measure);
    double n_gained = isnan(margin) ? NAN : 0, n_lost = n_gained;
    for (size_t i = 0; !isnan(margin) && i < r->units[measure].n; i++) {
        double gain = g_array_index(r->units[measure].amounts, double, i) -
                      g_array_index(base->units[measure].amounts, double, i);
        *(gain > 0 ? &n_gained : &n_lost) += fabs(gain);
    }
    return (row_flips){change, change - margin, change + margin, 100 * n_gained / r->documents,
                       100 * n_lost / r->documents};
}

/* The base becomes the row's reference. A divergence from another one would then be misread. */
static void set_change(row *r, const row *base) {
    if (r->reference != base->model)
        r->kl_divergence = r->kl_divergence_low = r->kl_divergence_high = r->kl_divergence_p99 =
            r->top_token_agreement = NAN;
    double margin = row_paired_margin(r, base, MEASURE_RATE);
    r->reference = base->model;
    r->reference_hash = base->model_hash;
    r->rate_change = r->compression_rate - base->compression_rate;
    r->rate_change_low = r->rate_change - margin;
    r->rate_change_high = r->rate_change + margin;
    r->flips[ACCURACY_PLAIN] = find_flips(r, base, MEASURE_ACC);
    r->flips[ACCURACY_NORMALIZED] = find_flips(r, base, MEASURE_ACC_NORM);
}

static void set_changes(const GPtrArray *boards, const char *against) {
    for (guint i = 0; i < boards->len; i++) {
        const board *b = boards->pdata[i];
        const board_entry *base = g_hash_table_lookup(b->entry_of, row_intern(against));
        for (guint k = 0; base && k < b->entries->len * b->columns->len; k++) {
            const row *r = board_scored_cell(b, b->entries->pdata[k / b->columns->len], k % b->columns->len);
            const row *from = board_scored_cell(b, base, k % b->columns->len);
            if (r && from)
                set_change((row *)r, from);
        }
        set_changes(b->splits, against);
    }
}

static bool print_as_rows(FILE *out, const report_options *options, const GPtrArray *rows, errbuf *err) {
    g_autoptr(GPtrArray) boards = boards_gather_leading(rows, err);
    if (boards && options->against)
        set_changes(boards, options->against);
    if (boards || !options->against)
        rows_print(out, options->format == REPORT_CSV ? SHEET_CSV : SHEET_JSONL, rows);
    fflush(out); /* So that the message about missing work comes last. */
    return boards && require_complete(boards, err);
}

/* earlier_rows, which may be NULL, are those of the edition before the one of this number. */
static bool print_as_boards(FILE *out, const report_options *options, const GPtrArray *rows, size_t edition,
                            const GPtrArray *earlier_rows, errbuf *err) {
    g_autoptr(GPtrArray) boards = boards_gather_leading(rows, err);
    g_autoptr(GHashTable) about = boards ? about_read(options->about_path, rows, err) : NULL;
    if (!about)
        return false;
    g_autoptr(GPtrArray) earlier = earlier_rows ? boards_gather_leading(earlier_rows, &(errbuf){0}) : NULL;
    g_autoptr(GHashTable) moves = movements_find(boards, earlier, edition - 1);
    g_autofree char *subtitle = edition > 1 ? g_strdup_printf("%s%sEdition %zu", options->date ? options->date : "",
                                                              options->date ? " · " : "", edition)
                                            : g_strdup(options->date);
    publication p = {rows, boards, options->title, subtitle, options->against, about, moves};
    if (options->format == REPORT_HTML)
        print_html(out, &p);
    else
        print_text(out,
                   options->format == REPORT_TABLE   ? SHEET_TABLE
                   : options->format == REPORT_LATEX ? SHEET_LATEX
                                                     : SHEET_MARKDOWN,
                   &p);
    fflush(out);
    return require_complete(boards, err);
}

bool report_results(FILE *out, const report_options *options, const GPtrArray *results, errbuf *err) {
    g_autoptr(GPtrArray) rows = rows_new();
    rows_add_results(rows, results, options->query.wants_positions);
    return prints_rows(options->format) ? print_as_rows(out, options, rows, err)
                                        : print_as_boards(out, options, rows, 0, NULL, err);
}

/* NULL if it has none of the rows that are asked for. */
static GPtrArray *read_edition(const char *const *paths, results_query query, size_t number) {
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (; *paths; paths++)
        if (results_is_folder(*paths))
            g_ptr_array_add(folders, (char *)*paths);
    g_ptr_array_add(folders, NULL);
    g_autofree char *edition = g_strdup_printf("%zu", number);
    query = (results_query){query.models, query.datasets, query.selections, .globs_may_miss = true, .edition = edition};
    return results_read((const char *const *)folders->pdata, &query, &(errbuf){0});
}

/* Globs that pick some models pick the base too. */
static GStrv with_base(const char *const *globs, const char *against) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    bool picks_some = false;
    for (; globs && *globs; globs++) {
        g_strv_builder_add(all, *globs);
        picks_some |= **globs != '!';
    }
    if (picks_some && against)
        g_strv_builder_add(all, against);
    return g_strv_builder_end(all);
}

bool report_paths(FILE *out, const report_options *asked, const char *const *paths, errbuf *err) {
    results_edition edition = {0};
    g_auto(GStrv) models = with_base(asked->query.models, asked->against);
    report_options options = *asked;
    options.query.models = (const char *const *)models;
    options.query.found = &edition;
    g_autoptr(GPtrArray) rows = results_read(paths, &options.query, err);
    if (!rows || (options.against && !find_base(rows, &options.against, err)))
        return false;
    if (prints_rows(options.format))
        return print_as_rows(out, &options, rows, err);
    g_autoptr(GPtrArray) earlier = edition.number > 1 ? read_edition(paths, options.query, edition.number - 1) : NULL;
    return print_as_boards(out, &options, rows, edition.number, earlier, err);
}
