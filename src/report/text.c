/* The leaderboard for a terminal, Markdown or LaTeX. */
#include <math.h>

#include "report/legend.h"
#include "report/print.h"
#include "report/side_tables.h"

/* With more columns than this, only the average shows its interval, or no terminal would be wide enough. */
enum { MAX_COLUMNS_WITH_MARGINS = 4 };

typedef struct {
    FILE *out;
    sheet_format format;
    const publication *publication;
} printer;

static void print_line(const printer *p, const char *markdown_prefix, const char *text) {
    g_autofree char *safe = sheet_readable(p->format, text);
    fprintf(p->out, "%s%s%s\n", p->format == SHEET_MARKDOWN ? markdown_prefix : "", safe,
            p->format == SHEET_LATEX ? "\\par" : "");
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
static char *rate_suffix(double margin, bool is_within_document, const char *mark) {
    g_autofree char *interval =
        isnan(margin) ? g_strdup("") : g_strdup_printf(margin < 0.0095 ? " ±%.3f" : " ±%.2f", margin);
    return g_strconcat(interval, is_within_document && *interval ? LEGEND_WITHIN_DOCUMENT : "", mark, NULL);
}

static bool is_turned(const board *b) {
    return b->split_of && legend_is_of_questions(b) && b->columns->len > b->entries->len;
}

/* The column after the last dataset is the average. */
static char *cell_suffix(const board *b, const board_entry *entry, guint column) {
    if (column == b->columns->len)
        return rate_suffix(entry->margin, board_entry_any_cell(b, entry, row_is_within_document), "");
    const row *r = board_scored_cell(b, entry, column);
    if (!r)
        return g_strdup("");
    return rate_suffix(
        (is_turned(b) ? b->entries : b->columns)->len <= MAX_COLUMNS_WITH_MARGINS ? row_margin(r, b->measure) : NAN,
        row_is_within_document(r), legend_cell_mark(r));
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
                       : g_strdup_printf("%.*f%s%*s", legend_decimals(b), rate, suffix, padding, "");
}

static char *model_text(const row *r) {
    return g_strconcat(r->model, row_is_chat_tuned(r) ? " " LEGEND_CHAT : "", NULL);
}

static char *rank_text(guint rank, board_verdict verdict) {
    return rank ? g_strdup_printf("%u%s", rank, legend_verdict_marks[verdict]) : g_strdup("-");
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
    const movement *moved = movement_of(p->publication->moves, b);
    if (moved)
        g_ptr_array_add(headers, LEGEND_MOVED);

    g_autoptr(sheet) s = open_sheet(p, headers, is_ranked + 1);
    g_autofree long *suffix_widths = measure_suffixes(b);
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        if (is_ranked)
            add_cell(s, rank_text(entry->rank, entry->verdict));
        add_cell(s, model_text(entry->facts));
        if (has_size)
            add_cell(s, legend_size(in_gb ? entry->facts->size_gb : entry->facts->parameters / 1e9));
        for (guint column = 0; column < n_rates; column++)
            add_cell(s, rate_text(b, entry, column, suffix_widths[column]));
        if (moved)
            add_cell(s, movement_text(moved, entry, &(double){0}));
    }
}

/* A line for each subject, as there may be dozens. */
static void print_subjects(const printer *p, const board *b) {
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_ptr_array_add(headers, "Subject");
    for (guint i = 0; i < b->entries->len; i++)
        g_ptr_array_add(headers, (char *)((const board_entry *)b->entries->pdata[i])->facts->model);
    g_autoptr(sheet) s = open_sheet(p, headers, 1);
    g_autofree long *suffix_widths = measure_suffixes(b);
    long widest = 0;
    for (guint column = 0; column < b->columns->len; column++)
        widest = MAX(widest, suffix_widths[column]);
    for (guint column = 0; column < b->columns->len; column++) {
        sheet_add_text(s, board_column_at(b, column)->name);
        for (guint i = 0; i < b->entries->len; i++)
            add_cell(s, rate_text(b, b->entries->pdata[i], column, widest));
    }
}

static void print_notes(const printer *p, const GPtrArray *notes) {
    fputs(notes->len ? "\n" : "", p->out);
    for (guint i = 0; i < notes->len; i++)
        print_line(p, "- ", notes->pdata[i]);
}

static void print_side_table(const printer *p, const side_table *t) {
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    if (t->is_ranked)
        g_ptr_array_add(headers, "#");
    g_ptr_array_add(headers, "Model");
    g_ptr_array_extend(headers, t->headers, NULL, NULL);
    g_autoptr(sheet) s = open_sheet(p, headers, t->is_ranked + 1);
    for (guint i = 0; i < t->lines->len; i++) {
        const side_line *line = &g_array_index(t->lines, side_line, i);
        if (t->is_ranked)
            add_cell(s, rank_text(line->rank, line->verdict));
        add_cell(s, model_text(line->facts));
        for (guint figure = 0; figure < t->headers->len; figure++)
            sheet_add_text(s, side_table_cell(t, i, figure)->text);
    }
}

/* A link holds nothing that Markdown would have to escape between angle brackets. */
static void print_about(const printer *p, const char *name, GHashTable *printed) {
    const about_entry *entry = about_find(p->publication->about, name);
    if (!entry || !g_hash_table_add(printed, (char *)name))
        return;
    bool has_own_link = entry->link && p->format == SHEET_MARKDOWN;
    g_autofree char *text =
        g_strconcat(name, ":", entry->description ? " " : "", entry->description ? entry->description : "",
                    entry->link && !has_own_link ? " " : NULL, entry->link, NULL);
    g_autofree char *safe = sheet_readable(p->format, text);
    fputs(g_hash_table_size(printed) == 1 ? "\n" : "", p->out);
    if (has_own_link)
        fprintf(p->out, "- %s <%s>\n", safe, entry->link);
    else
        print_line(p, "- ", text);
}

static void print_abouts(const printer *p) {
    const GPtrArray *rows = p->publication->rows;
    g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++)
        print_about(p, ((const row *)rows->pdata[i])->dataset, printed);
    for (guint i = 0; i < rows->len; i++)
        print_about(p, ((const row *)rows->pdata[i])->model, printed);
}

static void print_board(const printer *p, const board *b) {
    print_title(p, legend_title(b), "### ");
    if (b->entries->len)
        print_rates(p, b);
    for (guint i = 0; i < b->splits->len; i++) {
        fputc('\n', p->out);
        print_title(p, legend_title(b->splits->pdata[i]), "#### ");
        (is_turned(b->splits->pdata[i]) ? print_subjects : print_rates)(p, b->splits->pdata[i]);
    }
    g_autoptr(GPtrArray) notes = legend_notes(b, movement_of(p->publication->moves, b));
    g_autoptr(GPtrArray) tables = side_tables_of(b, p->publication->against);
    for (guint i = 0; i < tables->len; i++) {
        const side_table *t = tables->pdata[i];
        fputc('\n', p->out);
        print_title(p, g_strdup(t->title), "#### ");
        print_side_table(p, t);
        for (guint k = 0; k < t->notes->len; k++)
            if (!g_ptr_array_find_with_equal_func(notes, t->notes->pdata[k], g_str_equal, NULL))
                g_ptr_array_add(notes, g_strdup(t->notes->pdata[k]));
    }
    print_notes(p, notes);
}

/* It stands for all the boards of that measure. */
static void print_meaning(const printer *p, const board *first) {
    bool has_intervals = false;
    for (guint i = 0; i < p->publication->boards->len; i++) {
        const board *b = p->publication->boards->pdata[i];
        has_intervals |= b->measure == first->measure && board_has_intervals(b);
    }
    g_autofree char *text =
        g_strdup_printf("%s%s. %s is better.", legend_meaning(first), has_intervals ? ", ± a 95% interval" : "",
                        row_higher_is_better(first->measure) ? "Higher" : "Lower");
    print_line(p, "", text);
    fputs(p->format == SHEET_TABLE ? "" : "\n", p->out);
}

void print_text(FILE *out, sheet_format format, const publication *pub) {
    const printer p = {out, format, pub};
    if (pub->title)
        print_title(&p, g_strdup(pub->title), "## ");
    if (pub->subtitle)
        print_title(&p, g_strdup(pub->subtitle), "");
    for (guint i = 0; i < pub->boards->len; i++) {
        const board *b = pub->boards->pdata[i];
        fputs(i ? "\n" : "", out);
        if (!i || b->measure != ((const board *)pub->boards->pdata[i - 1])->measure)
            print_meaning(&p, b);
        print_board(&p, b);
    }
    print_abouts(&p);
}
