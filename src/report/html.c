/* The leaderboard page. Its tables are complete as they stand; page/page.js adds sorting, filters and the chart, from
 * the data attributes that are written here. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/divergence.h"
#include "report/legend.h"
#include "report/print.h"

/* With other datasets in the average, other models become neighbours. Each is paired with this many above it. */
enum { N_PAIRED_NEIGHBOURS = 40 };

static const unsigned char STYLE[] = {
#include "src/report/page/page.css.inc"
};
static const unsigned char CHART_SCRIPT[] = {
#include "src/report/page/chart.js.inc"
};
static const unsigned char PAGE_SCRIPT[] = {
#include "src/report/page/page.js.inc"
};
static const unsigned char CONTROLS[] = {
#include "src/report/page/controls.html.inc"
};
static const unsigned char METHOD[] = {
#include "src/report/page/method.html.inc"
};

/* For users' text, which may hold control characters or bytes that are not UTF-8. */
static void emit_text(FILE *out, const char *before, const char *text, const char *after) {
    g_autofree char *printable = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    fprintf(out, "%s%s%s", before, escaped, after);
}

static void emit_data(FILE *out, const char *name, double value) {
    char number[TEXT_NUMBER_SIZE];
    if (isfinite(value))
        fprintf(out, " data-%s=\"%s\"", name, text_from_double(number, value));
}

static void emit_number_cell(FILE *out, double value, char *text) {
    fputs("<td", out);
    emit_data(out, "value", value);
    emit_text(out, ">", text, "</td>");
    g_free(text);
}

static void emit_header(FILE *out, const char *class, const char *text) {
    fprintf(out, "<th scope=\"col\" class=\"%s\">", class);
    emit_text(out, "", text, "</th>");
}

static void emit_model(FILE *out, const row *r) {
    emit_text(out, "<th scope=\"row\" class=\"model\"><span class=\"name\">", r->model, "</span>");
    fputs(row_is_chat_tuned(r) ? " <span class=\"tag\">" LEGEND_CHAT "</span></th>" : "</th>", out);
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
            spans[column] = (rate_range){fmin(spans[column].best, rate), fmax(spans[column].worst, rate)};
        }
    }
    return spans;
}

static void emit_rate(FILE *out, const board *b, const board_entry *entry, guint column, rate_range colours) {
    bool is_average = column == b->columns->len;
    const row *r = is_average ? NULL : board_scored_cell(b, entry, column);
    double rate = board_value(b, entry, column), margin = r            ? row_margin(r, b->measure)
                                                          : is_average ? entry->margin
                                                                       : NAN;
    double shade = log(colours.worst / rate) / log(colours.worst / colours.best);
    bool is_within_document = r ? row_is_within_document(r) : board_entry_any_cell(b, entry, row_is_within_document);
    fprintf(out, "<td class=\"%s\"", is_average ? "average" : "dataset");
    emit_data(out, "value", rate);
    emit_data(out, "margin", margin);
    fputs(is_within_document ? " data-within" : "", out);
    if (r && r->text_hash)
        emit_text(out, " data-text=\"", r->text_hash, "\"");
    if (isfinite(shade) && !row_is_baseline(entry->facts))
        fprintf(out, " style=\"--shade:%.3f\"", shade);
    if (isnan(rate))
        fputs(">–", out);
    else
        fprintf(out, ">%.3f%s", rate, r && row_is_lossy(r) ? LEGEND_LOSSY : "");
    if (!isnan(margin))
        fprintf(out, " <small>±%.3f%s</small>", margin, is_within_document ? LEGEND_WITHIN_DOCUMENT : "");
    fputs("</td>", out);
}

/* For each model above this one, nearest first: the margin of their difference on each dataset. */
static void emit_pairs(FILE *out, const board *b, const board_entry *entry) {
    fputs(" data-pairs=\"", out);
    for (guint distance = 1; distance <= MIN(entry->place, N_PAIRED_NEIGHBOURS); distance++)
        for (guint column = 0; column < b->columns->len; column++) {
            const row *own = board_scored_cell(b, entry, column);
            const row *other = board_scored_cell(b, b->entries->pdata[entry->place - distance], column);
            fprintf(out, "%.7g ", own && other ? row_paired_margin(other, own, b->measure) : NAN);
        }
    fputc('"', out);
}

static void emit_ranked_row_start(FILE *out, const board *b, const board_entry *entry) {
    fputs(row_is_baseline(entry->facts) ? "<tr data-baseline" : "<tr", out);
    emit_data(out, "bound", entry->precision_bound);
    if (entry->facts->units[b->measure].n)
        emit_pairs(out, b, entry);
    if (entry->rank)
        fprintf(out, "><td class=\"rank\" data-value=\"%u\">%u<b>%s</b></td>", entry->rank, entry->rank,
                legend_verdict_marks[entry->verdict]);
    else
        fputs("><td class=\"rank\">–</td>", out);
}

static void emit_rates(FILE *out, const board *b, const char *title) {
    bool is_ranked = !b->split_of, has_average = is_ranked && b->columns->len > 1;
    bool has_gb = is_ranked && legend_has_file_sizes(b), has_parameters = is_ranked && legend_has_parameters(b);
    open_table(out, is_ranked ? "ranking" : "split", title);
    fputs(is_ranked ? "<th scope=\"col\" class=\"rank\" aria-sort=\"ascending\">#</th>" : "", out);
    emit_header(out, "model", "Model");
    if (has_average) /* Before the datasets, where a phone shows it. */
        emit_header(out, "average", "Average");
    if (has_gb)
        emit_header(out, "size", "Size (GB)");
    if (has_parameters)
        emit_header(out, "size", "Params (B)");
    for (guint column = 0; column < b->columns->len; column++)
        emit_header(out, "dataset", board_column_at(b, column)->name);
    fputs("</tr></thead>\n<tbody>\n", out);

    g_autofree rate_range *spans = measure_spans(b);
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        if (is_ranked)
            emit_ranked_row_start(out, b, entry);
        else
            fputs("<tr>", out);
        emit_model(out, entry->facts);
        if (has_average)
            emit_rate(out, b, entry, b->columns->len, spans[b->columns->len]);
        if (has_gb)
            emit_number_cell(out, entry->facts->size_gb, legend_size(entry->facts->size_gb));
        if (has_parameters)
            emit_number_cell(out, entry->facts->parameters / 1e9, legend_size(entry->facts->parameters / 1e9));
        for (guint column = 0; column < b->columns->len; column++)
            emit_rate(out, b, entry, column, spans[column]);
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

static void emit_divergences(FILE *out, const GPtrArray *ranking) {
    g_autofree char *title = divergence_title(ranking);
    emit_text(out, "<h3>", title, "</h3>\n");
    open_table(out, "divergence", title);
    emit_header(out, "model", "Model");
    emit_header(out, "size", "Size (GB)");
    for (int figure = 0; figure < DIVERGENCE_N_FIGURES; figure++)
        emit_header(out, "figure", divergence_headers[figure]);
    fputs("</tr></thead>\n<tbody>\n", out);
    for (guint i = 0; i < ranking->len; i++) {
        const row *r = ranking->pdata[i];
        fputs("<tr>", out);
        emit_model(out, r);
        emit_number_cell(out, r->size_gb, legend_size(r->size_gb));
        for (int figure = 0; figure < DIVERGENCE_N_FIGURES; figure++) {
            double value;
            char *text = divergence_figure(r, figure, &value);
            emit_number_cell(out, value, text);
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

static void emit_list(FILE *out, const char *class, GPtrArray *sentences) {
    fprintf(out, "<ul class=\"%s\">\n", class);
    for (guint i = 0; i < sentences->len; i++)
        emit_text(out, "<li>", sentences->pdata[i], "</li>\n");
    fputs("</ul>\n", out);
    g_ptr_array_unref(sentences);
}

static void emit_board(FILE *out, const board *b) {
    g_autofree char *title = legend_title(b);
    emit_text(out, "<section class=\"board\">\n<h2>", title, "</h2>\n");
    if (b->entries->len)
        emit_rates(out, b, title);
    emit_list(out, "notes", legend_notes(b));
    for (guint i = 0; i < b->splits->len; i++) {
        g_autofree char *split_title = legend_title(b->splits->pdata[i]);
        emit_text(out, "<h3>", split_title, "</h3>\n");
        emit_rates(out, b->splits->pdata[i], split_title);
    }
    g_autoptr(GPtrArray) rankings = divergence_rankings(b);
    for (guint i = 0; i < rankings->len; i++)
        emit_divergences(out, rankings->pdata[i]);
    if (!row_is_published(b->settings)) {
        fputs("<details><summary>How these were measured</summary>\n", out);
        emit_list(out, "provenance", legend_provenance(b));
        fputs("</details>\n", out);
    }
    fputs("</section>\n", out);
}

/* The policy lets only this one script run, and nothing load, whatever a name in the results may hold. */
static void emit_head(FILE *out, const char *script) {
    guint8 sum[32];
    gsize size_bytes = sizeof sum;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)script, -1);
    g_checksum_get_digest(checksum, sum, &size_bytes);
    g_autofree char *hash = g_base64_encode(sum, size_bytes);
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
            "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>Compression leaderboard</title>\n<link rel=\"icon\" href=\"data:,\">\n"
            "<style>\n%s</style>\n</head>\n",
            hash, STYLE);
}

static void emit_download(FILE *out, const GPtrArray *rows) {
    char *csv = NULL;
    size_t size_bytes = 0;
    FILE *memory = open_memstream(&csv, &size_bytes);
    if (!memory)
        g_error("out of memory");
    rows_print(memory, SHEET_CSV, rows);
    fclose(memory);
    g_autofree char *encoded = g_base64_encode((const guchar *)csv, size_bytes);
    free(csv);
    fprintf(out, "<a class=\"download\" download=\"results.csv\" href=\"data:text/csv;base64,%s\">Download CSV</a>\n",
            encoded);
}

void print_html(FILE *out, const GPtrArray *boards, const GPtrArray *rows) {
    g_autofree char *script = g_strconcat((const char *)CHART_SCRIPT, (const char *)PAGE_SCRIPT, NULL);
    emit_head(out, script);
    fputs("<body>\n<header>\n<h1>Compression leaderboard</h1>\n<p>The size to which each model compresses a text, in "
          "percent of the original. <strong>Lower is better.</strong></p>\n",
          out);
    emit_download(out, rows);
    fputs("</header>\n<main>\n", out);
    for (guint i = 0; i < boards->len; i++)
        emit_board(out, boards->pdata[i]);
    fprintf(out, "</main>\n%s%s<script>%s</script>\n</body>\n</html>\n", METHOD, CONTROLS, script);
}
