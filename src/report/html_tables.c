/* The page's tables. They are complete as they stand; the scripts add sorting, filters and charts, from the data
 * attributes that are written here. */
#include <math.h>

#include "base/text.h"
#include "report/legend.h"
#include "report/markup.h"

/* With other datasets in the average, other models become neighbours. Each is paired with this many above it, or on a
 * large board with as many as a second of arithmetic allows. */
enum { MAX_PAIRED_NEIGHBOURS = 40, MAX_PAIRED_UNITS = 200 * 1000 * 1000 };

#define RANK_HEADER "<th scope=\"col\" class=\"rank\" aria-sort=\"ascending\">#</th>"

void emit_text(FILE *out, const char *before, const char *text, const char *after) {
    g_autofree char *printable = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    fprintf(out, "%s%s%s", before, escaped, after);
}

void emit_data(FILE *out, const char *name, double value) {
    char number[TEXT_NUMBER_SIZE];
    if (isfinite(value))
        fprintf(out, " data-%s=\"%s\"", name, text_from_double(number, value));
}

static void emit_size(FILE *out, double value) {
    g_autofree char *text = legend_size(value);
    fputs("<td class=\"size\"", out);
    emit_data(out, "value", value);
    emit_text(out, ">", text, "</td>");
}

static void emit_header(FILE *out, const char *class, const char *text) {
    fprintf(out, "<th scope=\"col\" class=\"%s\">", class);
    emit_text(out, "", text, "</th>");
}

void emit_name(FILE *out, const char *name, const about_entry *about) {
    bool is_link = about && about->link;
    if (is_link)
        emit_text(out, "<a class=\"name\" rel=\"noreferrer\" href=\"", about->link, "\">");
    emit_text(out, is_link ? "" : "<span class=\"name\">", name, is_link ? "</a>" : "</span>");
}

static void emit_model(FILE *out, const row *r, const about_entry *about) {
    fputs("<th scope=\"row\" class=\"model\">", out);
    emit_name(out, r->model, about);
    fputs(row_is_chat_tuned(r) ? " <span class=\"tag\">" LEGEND_CHAT "</span>" : "", out);
    if (about && about->description)
        emit_text(out, " <small>", about->description, "</small>");
    fputs("</th>", out);
}

static void emit_rank(FILE *out, guint rank, board_verdict verdict) {
    if (rank)
        fprintf(out, "<td class=\"rank\" data-value=\"%u\">%u<b>%s</b></td>", rank, rank,
                legend_verdict_marks[verdict]);
    else
        fputs("<td class=\"rank\">–</td>", out);
}

static void emit_movement(FILE *out, const movement *moved, const board_entry *entry) {
    double places;
    g_autofree char *text = movement_text(moved, entry, &places);
    fprintf(out, "<td class=\"moved%s\"", places > 0 ? " up" : places < 0 ? " down" : "");
    emit_data(out, "value", places);
    emit_text(out, ">", text, "</td>");
}

static void open_table(FILE *out, const char *class, const char *title) {
    emit_text(out, "<div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"", title, "\">");
    fprintf(out, "<table class=\"%s\">\n<thead><tr>", class);
}

/* The rates that a column's colours span. Baselines are left out: they would make all models look alike. */
typedef struct {
    double best, worst;
} rate_range;

static rate_range *measure_spans(const board *b) {
    rate_range *spans = g_new(rate_range, b->columns->len + 1);
    for (guint column = 0; column <= b->columns->len; column++) {
        spans[column] = (rate_range){NAN, NAN};
        for (guint i = 0; i < b->entries->len; i++) {
            const board_entry *entry = b->entries->pdata[i];
            double rate = row_is_baseline(entry->facts) ? NAN : board_value(b, entry, column);
            spans[column] = row_higher_is_better(b->measure)
                                ? (rate_range){fmax(spans[column].best, rate), fmin(spans[column].worst, rate)}
                                : (rate_range){fmin(spans[column].best, rate), fmax(spans[column].worst, rate)};
        }
    }
    return spans;
}

/* From each run to its best board_entry in each column, the average last. */
static GHashTable *find_best_checkpoints(const board *b) {
    GHashTable *by_run = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double sign = row_higher_is_better(b->measure) ? -1 : 1;
    for (guint i = 0; !b->split_of && i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        if (isnan(entry->facts->step))
            continue;
        const board_entry **best = g_hash_table_lookup(by_run, entry->facts->run);
        if (!best)
            g_hash_table_insert(by_run, (char *)entry->facts->run,
                                best = g_new0(const board_entry *, b->columns->len + 1));
        for (guint column = 0; column <= b->columns->len; column++) {
            double least = best[column] ? sign * board_value(b, best[column], column) : INFINITY;
            if (sign * board_value(b, entry, column) < least)
                best[column] = entry;
        }
    }
    return by_run;
}

/* run_best is NULL unless the entry is a checkpoint. */
static void emit_rate(FILE *out, const board *b, const board_entry *entry, guint column, rate_range colours,
                      const board_entry *const *run_best) {
    bool is_average = column == b->columns->len;
    const row *r = is_average ? NULL : board_scored_cell(b, entry, column);
    double rate = board_value(b, entry, column), margin = r            ? row_margin(r, b->measure)
                                                          : is_average ? entry->margin
                                                                       : NAN;
    double shade = legend_is_of_questions(b) ? (rate - colours.worst) / (colours.best - colours.worst)
                                             : log(colours.worst / rate) / log(colours.worst / colours.best);
    bool is_within_document = r ? row_is_within_document(r) : board_entry_any_cell(b, entry, row_is_within_document);
    fprintf(out, "<td class=\"%s\"", is_average ? "average" : "dataset");
    emit_data(out, "value", rate);
    emit_data(out, "margin", margin);
    if (run_best && run_best[column])
        emit_data(out, "band", board_paired_margin(b, entry, run_best[column], column));
    fputs(is_within_document ? " data-within" : "", out);
    if (r && r->text_hash)
        emit_text(out, " data-text=\"", r->text_hash, "\"");
    if (isfinite(shade) && !row_is_baseline(entry->facts))
        fprintf(out, " style=\"--shade:%.3f\"", shade);
    if (isnan(rate))
        fputs(">–", out);
    else
        fprintf(out, ">%.*f%s", legend_decimals(b), rate, legend_cell_mark(r));
    if (!isnan(margin))
        fprintf(out, " <small>±%.*f%s</small>", legend_decimals(b), margin,
                is_within_document ? LEGEND_WITHIN_DOCUMENT : "");
    fputs("</td>", out);
}

/* For each model above this one, nearest first: the margin of their difference on each dataset. */
static void emit_pairs(FILE *out, const board *b, const board_entry *entry, guint n_neighbours) {
    fputs(" data-pairs=\"", out);
    for (guint distance = 1; distance <= MIN(entry->place, n_neighbours); distance++)
        for (guint column = 0; column < b->columns->len; column++)
            fprintf(out, "%.7g ", board_paired_margin(b, b->entries->pdata[entry->place - distance], entry, column));
    fputc('"', out);
}

static guint count_neighbours(const board *b) {
    double n_units = 1;
    for (guint i = 0; i < b->entries->len; i++)
        for (guint column = 0; column < b->columns->len; column++) {
            const row *r = board_scored_cell(b, b->entries->pdata[i], column);
            n_units += r ? (double)r->units[b->measure].n : 0;
        }
    return (guint)CLAMP(MAX_PAIRED_UNITS / n_units, 1, MAX_PAIRED_NEIGHBOURS);
}

static void emit_ranked_row_start(FILE *out, const board *b, const board_entry *entry, guint n_neighbours) {
    const row *facts = entry->facts;
    fputs(row_is_baseline(facts) ? "<tr data-baseline" : "<tr", out);
    emit_data(out, "bound", entry->precision_bound);
    emit_data(out, "step", facts->step);
    if (facts->run && !isnan(facts->step))
        emit_text(out, " data-run=\"", facts->run, "\"");
    if (facts->units[b->measure].n)
        emit_pairs(out, b, entry, n_neighbours);
    fputc('>', out);
    emit_rank(out, entry->rank, entry->verdict);
}

void emit_rates(FILE *out, const publication *p, const board *b, const char *title) {
    bool is_ranked = !b->split_of, has_average = is_ranked && b->columns->len > 1;
    bool has_gb = is_ranked && legend_has_file_sizes(b), has_parameters = is_ranked && legend_has_parameters(b);
    const movement *moved = movement_of(p->moves, b);
    open_table(out, !is_ranked ? "split" : legend_is_of_questions(b) ? "ranking accuracy" : "ranking", title);
    fputs(is_ranked ? RANK_HEADER : "", out);
    emit_header(out, "model", "Model");
    if (has_average) /* Before the datasets, where a phone shows it. */
        emit_header(out, "average", "Average");
    if (moved)
        emit_header(out, "moved", LEGEND_MOVED);
    if (has_gb)
        emit_header(out, "size", "Size (GB)");
    if (has_parameters)
        emit_header(out, "size", "Params (B)");
    for (guint column = 0; column < b->columns->len; column++)
        emit_header(out, "dataset", board_column_at(b, column)->name);
    fputs("</tr></thead>\n<tbody>\n", out);

    g_autofree rate_range *spans = measure_spans(b);
    g_autoptr(GHashTable) best_by_run = find_best_checkpoints(b);
    guint n_neighbours = count_neighbours(b);
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        const board_entry *const *run_best =
            isnan(entry->facts->step) ? NULL : g_hash_table_lookup(best_by_run, entry->facts->run);
        if (is_ranked)
            emit_ranked_row_start(out, b, entry, n_neighbours);
        else
            fputs("<tr>", out);
        emit_model(out, entry->facts, is_ranked ? about_find(p->about, entry->facts->model) : NULL);
        if (has_average)
            emit_rate(out, b, entry, b->columns->len, spans[b->columns->len], run_best);
        if (moved)
            emit_movement(out, moved, entry);
        if (has_gb)
            emit_size(out, entry->facts->size_gb);
        if (has_parameters)
            emit_size(out, entry->facts->parameters / 1e9);
        for (guint column = 0; column < b->columns->len; column++)
            emit_rate(out, b, entry, column, spans[column], run_best);
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

void emit_side_table(FILE *out, const side_table *t) {
    open_table(out, t->is_divergence ? "divergence" : "changes", t->title);
    fputs(t->is_ranked ? RANK_HEADER : "", out);
    emit_header(out, "model", "Model");
    for (guint figure = 0; figure < t->headers->len; figure++)
        emit_header(out, "figure", t->headers->pdata[figure]);
    fputs("</tr></thead>\n<tbody>\n", out);
    for (guint i = 0; i < t->lines->len; i++) {
        const side_line *line = &g_array_index(t->lines, side_line, i);
        fputs("<tr>", out);
        if (t->is_ranked)
            emit_rank(out, line->rank, line->verdict);
        emit_model(out, line->facts, NULL);
        for (guint figure = 0; figure < t->headers->len; figure++) {
            const side_cell *cell = side_table_cell(t, i, figure);
            fputs("<td class=\"figure\"", out);
            emit_data(out, "value", cell->value);
            emit_data(out, "margin", cell->margin);
            emit_text(out, ">", cell->text, "</td>");
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}
