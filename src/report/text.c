/* The leaderboard for a terminal or for Markdown. */
#include <math.h>

#include "report/divergence.h"
#include "report/legend.h"
#include "report/print.h"

/* With more columns than this, only the average shows its interval, or no terminal would be wide enough. */
enum { MAX_COLUMNS_WITH_MARGINS = 4 };

typedef struct {
    FILE *out;
    sheet_format format;
} printer;

static void print_line(const printer *p, const char *markdown_prefix, const char *text) {
    g_autofree char *safe = sheet_readable(p->format, text);
    fprintf(p->out, "%s%s\n", p->format == SHEET_MARKDOWN ? markdown_prefix : "", safe);
}

/* Each of these takes over its string. */
static void print_title(const printer *p, char *title, const char *markdown_prefix) {
    print_line(p, markdown_prefix, title);
    fputc('\n', p->out);
    g_free(title);
}

static void add_cell(sheet *s, char *text) {
    sheet_add_text(s, text);
    g_free(text);
}

static sheet *open_sheet(const printer *p, GPtrArray *headers, guint first_number) {
    g_ptr_array_add(headers, NULL);
    sheet *s = sheet_open(p->out, p->format, (const char *const *)headers->pdata);
    for (guint i = first_number; headers->pdata[i]; i++)
        sheet_align_right(s, i);
    return s;
}

/* The margin and marks that follow a rate. A column's are padded to one width, so that its decimal points line up. */
static char *rate_suffix(double margin, bool is_within_document, bool is_lossy) {
    g_autofree char *interval =
        isnan(margin) ? g_strdup("") : g_strdup_printf(margin < 0.0095 ? " ±%.3f" : " ±%.2f", margin);
    return g_strconcat(interval, is_within_document && *interval ? LEGEND_WITHIN_DOCUMENT : "",
                       is_lossy ? LEGEND_LOSSY : "", NULL);
}

/* The column after the last dataset is the average. */
static char *cell_suffix(const board *b, const board_entry *entry, guint column) {
    if (column == b->columns->len)
        return rate_suffix(entry->margin, board_entry_any_cell(b, entry, row_is_within_document), false);
    const row *r = board_scored_cell(b, entry, column);
    if (!r)
        return g_strdup("");
    return rate_suffix(b->columns->len <= MAX_COLUMNS_WITH_MARGINS ? row_margin(r, b->measure) : NAN,
                       row_is_within_document(r), row_is_lossy(r));
}

static long *measure_suffixes(const board *b) {
    long *widths = g_new0(long, b->columns->len + 1);
    for (guint i = 0; i < b->entries->len; i++)
        for (guint column = 0; column <= b->columns->len; column++) {
            g_autofree char *suffix = cell_suffix(b, b->entries->pdata[i], column);
            widths[column] = MAX(widths[column], g_utf8_strlen(suffix, -1));
        }
    return widths;
}

static char *rate_text(const board *b, const board_entry *entry, guint column, long suffix_width) {
    double rate = board_value(b, entry, column);
    g_autofree char *suffix = cell_suffix(b, entry, column);
    int padding = (int)(suffix_width - g_utf8_strlen(suffix, -1));
    return isnan(rate) ? g_strdup_printf("-%*s", (int)suffix_width, "")
                       : g_strdup_printf("%.3f%s%*s", rate, suffix, padding, "");
}

static char *model_text(const row *r) {
    return g_strconcat(r->model, row_is_chat_tuned(r) ? " " LEGEND_CHAT : "", NULL);
}

static void print_rates(const printer *p, const board *b) {
    bool is_ranked = !b->split_of, in_gb = legend_has_file_sizes(b);
    bool has_size = is_ranked && (in_gb || legend_has_parameters(b));
    guint n_rates = b->columns->len + (is_ranked && b->columns->len > 1);
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    if (is_ranked)
        g_ptr_array_add(headers, "#");
    g_ptr_array_add(headers, "Model");
    if (has_size)
        g_ptr_array_add(headers, in_gb ? "GB" : "Params (B)");
    for (guint column = 0; column < n_rates; column++)
        g_ptr_array_add(headers, column < b->columns->len ? (char *)board_column_at(b, column)->name : "Average");

    g_autoptr(sheet) s = open_sheet(p, headers, is_ranked + 1);
    g_autofree long *suffix_widths = measure_suffixes(b);
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        if (is_ranked)
            add_cell(s, entry->rank ? g_strdup_printf("%u%s", entry->rank, legend_verdict_marks[entry->verdict])
                                    : g_strdup("-"));
        add_cell(s, model_text(entry->facts));
        if (has_size)
            add_cell(s, legend_size(in_gb ? entry->facts->size_gb : entry->facts->parameters / 1e9));
        for (guint column = 0; column < n_rates; column++)
            add_cell(s, rate_text(b, entry, column, suffix_widths[column]));
    }
}

static void print_divergences(const printer *p, const GPtrArray *ranking) {
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_ptr_array_add(headers, "#");
    g_ptr_array_add(headers, "Model");
    g_ptr_array_add(headers, "GB");
    for (int figure = 0; figure < DIVERGENCE_N_FIGURES; figure++)
        g_ptr_array_add(headers, (char *)divergence_headers[figure]);
    g_autoptr(sheet) s = open_sheet(p, headers, 2);
    for (guint i = 0; i < ranking->len; i++) {
        const row *r = ranking->pdata[i];
        double value;
        add_cell(s, g_strdup_printf("%u", i + 1));
        add_cell(s, model_text(r));
        add_cell(s, legend_size(r->size_gb));
        for (int figure = 0; figure < DIVERGENCE_N_FIGURES; figure++)
            add_cell(s, divergence_figure(r, figure, &value));
    }
}

static void print_board(const printer *p, const board *b) {
    print_title(p, legend_title(b), "### ");
    if (b->entries->len)
        print_rates(p, b);
    for (guint i = 0; i < b->splits->len; i++) {
        fputc('\n', p->out);
        print_title(p, legend_title(b->splits->pdata[i]), "#### ");
        print_rates(p, b->splits->pdata[i]);
    }
    g_autoptr(GPtrArray) rankings = divergence_rankings(b);
    for (guint i = 0; i < rankings->len; i++) {
        fputc('\n', p->out);
        print_title(p, divergence_title(rankings->pdata[i]), "#### ");
        print_divergences(p, rankings->pdata[i]);
    }
    g_autoptr(GPtrArray) notes = legend_notes(b);
    fputs(notes->len ? "\n" : "", p->out);
    for (guint i = 0; i < notes->len; i++)
        print_line(p, "- ", notes->pdata[i]);
}

void print_text(FILE *out, sheet_format format, const GPtrArray *boards) {
    bool has_intervals = false;
    for (guint i = 0; i < boards->len; i++)
        has_intervals |= board_has_intervals(boards->pdata[i]);
    fprintf(out, "Compressed size in %% of the text%s. Lower is better.\n", has_intervals ? ", ± a 95% interval" : "");
    for (guint i = 0; i < boards->len; i++) {
        fputs(i || format == SHEET_MARKDOWN ? "\n" : "", out);
        print_board(&(printer){out, format}, boards->pdata[i]);
    }
}
