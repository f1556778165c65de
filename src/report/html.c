/* The leaderboard page, around its tables. */
#include <stdlib.h>

#include "report/legend.h"
#include "report/markup.h"

static const unsigned char STYLE[] = {
#include "src/report/page/page.css.inc"
};
static const unsigned char CHART_SCRIPT[] = {
#include "src/report/page/chart.js.inc"
};
static const unsigned char CURVES_SCRIPT[] = {
#include "src/report/page/curves.js.inc"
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
static const unsigned char QUESTION_METHOD[] = {
#include "src/report/page/question_method.html.inc"
};

static void emit_list(FILE *out, const char *class, const GPtrArray *sentences) {
    fprintf(out, "<ul class=\"%s\">\n", class);
    for (guint i = 0; i < sentences->len; i++)
        emit_text(out, "<li>", sentences->pdata[i], "</li>\n");
    fputs("</ul>\n", out);
}

static void emit_datasets(FILE *out, const publication *p, const board *b) {
    bool is_open = false;
    for (guint column = 0; column < b->columns->len; column++) {
        const char *name = board_column_at(b, column)->name;
        const about_entry *about = about_find(p->about, name);
        if (!about)
            continue;
        fputs(is_open ? "<div><dt>" : "<h3>The datasets</h3>\n<dl class=\"datasets\">\n<div><dt>", out);
        emit_name(out, name, about);
        emit_text(out, "</dt><dd>", about->description ? about->description : "", "</dd></div>\n");
        is_open = true;
    }
    fputs(is_open ? "</dl>\n" : "", out);
}

static void emit_board(FILE *out, const publication *p, const board *b) {
    g_autofree char *title = legend_title(b);
    g_autoptr(GPtrArray) notes = legend_notes(b, movement_of(p->moves, b));
    emit_text(out, "<section class=\"board\">\n<h2>", title, "</h2>\n");
    if (b->entries->len)
        emit_rates(out, p, b, title);
    emit_list(out, "notes", notes);
    for (guint i = 0; i < b->splits->len; i++) {
        g_autofree char *split_title = legend_title(b->splits->pdata[i]);
        emit_text(out, "<h3>", split_title, "</h3>\n");
        emit_rates(out, p, b->splits->pdata[i], split_title);
    }
    g_autoptr(GPtrArray) tables = side_tables_of(b, p->against);
    for (guint i = 0; i < tables->len; i++) {
        const side_table *t = tables->pdata[i];
        emit_text(out, "<h3>", t->title, "</h3>\n");
        emit_side_table(out, t);
        emit_list(out, "notes", t->notes);
    }
    emit_datasets(out, p, b);
    if (!row_is_published(b->settings)) {
        g_autoptr(GPtrArray) methods = legend_provenance(b);
        fputs("<details><summary>How these were measured</summary>\n", out);
        emit_list(out, "provenance", methods);
        fputs("</details>\n", out);
    }
    fputs("</section>\n", out);
}

/* The policy lets only this one script run, and nothing load, whatever a name in the results may hold. */
static void emit_head(FILE *out, const char *title, const char *script) {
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
            "<link rel=\"icon\" href=\"data:,\">\n<style>\n%s</style>\n",
            hash, STYLE);
    emit_text(out, "<title>", title, "</title>\n</head>\n");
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

void print_html(FILE *out, const publication *p) {
    bool has_text = false, has_questions = false;
    for (guint i = 0; i < p->boards->len; i++)
        *(legend_is_of_questions(p->boards->pdata[i]) ? &has_questions : &has_text) = true;
    const char *title = p->title ? p->title : has_questions ? "Leaderboard" : "Compression leaderboard";
    g_autofree char *script =
        g_strconcat((const char *)CHART_SCRIPT, (const char *)CURVES_SCRIPT, (const char *)PAGE_SCRIPT, NULL);
    emit_head(out, title, script);
    emit_text(out, "<body>\n<header>\n<h1>", title, "</h1>\n");
    if (p->subtitle)
        emit_text(out, "<p class=\"subtitle\">", p->subtitle, "</p>\n");
    if (has_text)
        fputs("<p>The size to which each model compresses a text, in percent of the original. <strong>Lower is "
              "better.</strong></p>\n",
              out);
    if (has_questions)
        fputs("<p>The multiple-choice questions that each model answers rightly, in percent. <strong>Higher is "
              "better.</strong></p>\n",
              out);
    emit_download(out, p->rows);
    fputs("</header>\n<main>\n", out);
    for (guint i = 0; i < p->boards->len; i++)
        emit_board(out, p, p->boards->pdata[i]);
    fprintf(out, "</main>\n%s%s%s<script>%s</script>\n</body>\n</html>\n", has_text ? (const char *)METHOD : "",
            has_questions ? (const char *)QUESTION_METHOD : "", CONTROLS, script);
}
