#include "chart/page.h"

#include <math.h>

#include "base/log.h"
#include "chart/lettering.h"

static const double NARROW_WIDTH = 560, LEAST_CELL_WIDTH = 230, GUTTER_WIDTH = 30, GUTTER_HEIGHT = 10;
static const double KEY_HEIGHT = 17, KEY_GAP = 16, LINE_KEY_WIDTH = 20, MARK_KEY_WIDTH = 10;

typedef struct {
    char *text;
    mark_style mark; /* Its radius is 0 if there is none. */
    stroke line;     /* Likewise its width. */
    point at;        /* From the legend's top left. */
} key;

static void clear_key(void *k) {
    g_free(((key *)k)->text);
}

page page_start(canvas *cv, const char *title) {
    page pg = {.cv = cv,
               .title = title,
               .finding = g_string_new(NULL),
               .notes = g_string_new(NULL),
               .keys = g_array_new(FALSE, FALSE, sizeof(key))};
    g_array_set_clear_func(pg.keys, clear_key);
    return pg;
}

static G_GNUC_PRINTF(2, 0) void add_sentence(GString *text, const char *format, va_list args) {
    g_string_append(text, text->len ? " " : "");
    g_string_append_vprintf(text, format, args);
}

void page_finding(page *pg, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_sentence(pg->finding, format, args);
    va_end(args);
}

void page_note(page *pg, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_sentence(pg->notes, format, args);
    va_end(args);
}

void page_key_series(page *pg, mark_style style, stroke s, const char *text) {
    g_array_append_vals(pg->keys, &(key){.text = g_strdup(text), .mark = style, .line = s}, 1);
}

void page_key_mark(page *pg, mark_style style, const char *text) {
    page_key_series(pg, style, (stroke){0}, text);
}

void page_key_line(page *pg, stroke s, const char *text) {
    page_key_series(pg, (mark_style){0}, s, text);
}

static lettering key_text(const canvas *cv) {
    return (lettering){.size = BODY_TEXT, .colour = INK, .max_width = fmin(400, cv->width - LINE_KEY_WIDTH - 14)};
}

static double symbol_width(const key *k) {
    return (k->mark.radius > 0 ? MARK_KEY_WIDTH : 0) + (k->line.width > 0 ? LINE_KEY_WIDTH : 0);
}

static double text_offset(const key *k) {
    return symbol_width(k) + 6;
}

/* Flows the entries into rows, and returns their height. */
static double arrange_legend(page *pg, double width) {
    point at = {0, KEY_HEIGHT / 2};
    for (size_t i = 0; i < pg->keys->len; i++) {
        key *k = &g_array_index(pg->keys, key, i);
        double key_width = text_offset(k) + lettering_measure(pg->cv, k->text, key_text(pg->cv)).x;
        if (at.x > 0 && at.x + key_width > width)
            at = (point){0, at.y + KEY_HEIGHT};
        k->at = at;
        at.x += key_width + KEY_GAP;
    }
    return pg->keys->len ? at.y + KEY_HEIGHT / 2 : 0;
}

static void draw_key(canvas *cv, const key *k, point origin) {
    point at = {origin.x + k->at.x, origin.y + k->at.y};
    if (k->line.width > 0)
        canvas_line(cv, (point[]){at, {at.x + symbol_width(k), at.y}}, 2, k->line);
    if (k->mark.radius > 0)
        marks_draw(cv, &(mark){{at.x + symbol_width(k) / 2, at.y}, k->mark}, 1);
    lettering_draw(cv, k->text, key_text(cv), (point){at.x + text_offset(k), at.y}, ALIGN_LEFT);
}

bool page_is_narrow(const page *pg) {
    return pg->cv->width < NARROW_WIDTH;
}

/* Returns the height that the panels would like. */
static double arrange_panels(page *pg, int n_panels, double width) {
    int most_columns = MAX((int)((width + GUTTER_WIDTH) / (LEAST_CELL_WIDTH + GUTTER_WIDTH)), 1);
    pg->n_columns = MIN(n_panels == 3 && most_columns >= 3 ? 3 : (int)ceil(sqrt(n_panels)), most_columns);
    pg->n_rows = (n_panels + pg->n_columns - 1) / pg->n_columns;
    if (!pg->cv->is_printed)
        return pg->n_rows > 2 ? 150 * pg->n_rows : 0;
    return n_panels == 1 ? fmax(0.52 * width, fmin(0.95 * width, 330))
                         : pg->n_rows * fmax(0.5 * width / pg->n_columns, 170);
}

static double measure_height(canvas *cv, const char *text, lettering style, double gap) {
    return *text ? lettering_measure(cv, text, style).y + gap : 0;
}

void page_draw(page *pg, int n_panels) {
    canvas *cv = pg->cv;
    if (cv->is_printed) {
        log_message(LOG_NOTE, "for the caption: %s %s", pg->finding->str, pg->notes->str);
        g_string_truncate(pg->finding, 0);
        g_string_truncate(pg->notes, 0);
    }
    point margin = cv->is_printed ? (point){2, 2} : (point){26, 17};
    double width = cv->width - 2 * margin.x;
    lettering title = {.size = 21, .colour = INK, .is_bold = true, .max_width = width, .max_lines = 2};
    lettering finding = {.size = 13, .colour = MUTED_INK, .max_width = width, .max_lines = 3};
    lettering notes = {.size = 9.5, .colour = MUTED_INK, .max_width = width, .max_lines = 6};
    double title_height = measure_height(cv, pg->title, title, 3),
           notes_height = measure_height(cv, pg->notes->str, notes, 5);
    double above = margin.y + title_height + measure_height(cv, pg->finding->str, finding, 14);
    double below = margin.y + notes_height + arrange_legend(pg, width), legend_gap = cv->is_printed ? 2 : 7;
    canvas_start(cv, above + arrange_panels(pg, n_panels, width) + legend_gap + below);

    lettering_draw(cv, pg->title, title, margin, ALIGN_TOP_LEFT);
    lettering_draw(cv, pg->finding->str, finding, (point){margin.x, margin.y + title_height}, ALIGN_TOP_LEFT);
    lettering_draw(cv, pg->notes->str, notes, (point){margin.x, cv->height - margin.y}, (point){0, 1});
    for (size_t i = 0; i < pg->keys->len; i++)
        draw_key(cv, &g_array_index(pg->keys, key, i), (point){margin.x, cv->height - below});
    pg->space = (box){margin.x, above, margin.x + width, cv->height - below - legend_gap};
}

box page_cell(const page *pg, int index) {
    point pitch = {(pg->space.right - pg->space.left + GUTTER_WIDTH) / pg->n_columns,
                   (pg->space.bottom - pg->space.top + GUTTER_HEIGHT) / pg->n_rows};
    int column = index % pg->n_columns, row_index = index / pg->n_columns;
    double left = pg->space.left + column * pitch.x, top = pg->space.top + row_index * pitch.y;
    return (box){left, top, left + pitch.x - GUTTER_WIDTH, top + pitch.y - GUTTER_HEIGHT};
}

void page_clear(page *pg) {
    g_string_free(pg->finding, TRUE);
    g_string_free(pg->notes, TRUE);
    g_array_unref(pg->keys);
}
