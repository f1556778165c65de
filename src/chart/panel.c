#include "chart/panel.h"

#include <math.h>

enum { MAX_CANDIDATES = 200, MAX_SOLID_MARKS = 600, MAX_WAITING_MARKS = 8192, N_BAND_STEPS = 48 };
static const double LABEL_CLEARANCE = 4.6, MAX_LABEL_WIDTH = 240, LEAST_SIDE = 40, ROOMY_AREA = 800 * 380;

typedef struct {
    char *text;
    lettering style;
} label_text;

static void clear_label_text(void *t) {
    g_free(((label_text *)t)->text);
}

panel panel_open(canvas *cv, box area, scale x, scale y) {
    panel p = {.cv = cv,
               .area = area,
               .x = x,
               .y = y,
               .labels = g_array_new(FALSE, FALSE, sizeof(label)),
               .label_texts = g_array_new(FALSE, FALSE, sizeof(label_text)),
               .obstacles = obstacles_new(box_grown(area, -3, -1))};
    cv->is_cramped |= fmin(area.right - area.left, area.bottom - area.top) < LEAST_SIDE;
    g_array_set_clear_func(p.label_texts, clear_label_text);
    for (int layer = 0; layer < N_LAYERS; layer++)
        p.marks[layer] = g_array_new(FALSE, FALSE, sizeof(mark));
    return p;
}

point panel_point(const panel *p, double x, double y) {
    return (point){p->area.left + scale_fraction(&p->x, x) * (p->area.right - p->area.left),
                   p->area.bottom - scale_fraction(&p->y, y) * (p->area.bottom - p->area.top)};
}

static void start_clip(const panel *p) {
    cairo_save(p->cv->cr);
    cairo_new_path(p->cv->cr);
    cairo_rectangle(p->cv->cr, p->area.left, p->area.top, p->area.right - p->area.left, p->area.bottom - p->area.top);
    cairo_clip(p->cv->cr);
}

void panel_line(panel *p, const point *points, size_t n, stroke s, obstacle kind) {
    start_clip(p);
    canvas_line(p->cv, points, n, s);
    cairo_restore(p->cv->cr);
    for (size_t i = 1; i < n; i++)
        obstacles_add_line(p->obstacles, points[i - 1], points[i], kind);
}

void panel_fill(panel *p, const point *points, size_t n, uint32_t colour, double opacity) {
    start_clip(p);
    canvas_fill(p->cv, points, n, colour, opacity);
    cairo_restore(p->cv->cr);
}

void panel_steps(panel *p, const point *corners, size_t n, stroke s, double tint) {
    if (n == 0)
        return;
    g_autofree point *path = g_new(point, 2 * n + 2);
    for (size_t i = 0; i < n; i++) {
        path[2 * i] = corners[i];
        path[2 * i + 1] = (point){i + 1 < n ? corners[i + 1].x : p->area.right, corners[i].y};
    }
    path[2 * n] = (point){p->area.right, p->area.bottom};
    path[2 * n + 1] = (point){corners[0].x, p->area.bottom};
    if (tint > 0)
        panel_fill(p, path, 2 * n + 2, s.colour, tint);
    panel_line(p, path, 2 * n, s, OBSTACLE_LINE);
}

void panel_interval(panel *p, double x, estimate y, uint32_t colour, double opacity) {
    point ends[] = {panel_point(p, x, fmax(y.low, p->y.low)), panel_point(p, x, fmin(y.high, p->y.high))};
    if (y.low < y.high)
        panel_line(p, ends, 2, (stroke){.colour = colour, .width = 1.1, .opacity = opacity},
                   opacity > 0.25 ? OBSTACLE_LINE : OBSTACLE_FAINT);
}

void panel_band(panel *p, panel_interval_at *interval_at, const void *data, double x_from, double x_to, uint32_t colour,
                double opacity) {
    point outline[2 * (N_BAND_STEPS + 1)];
    for (size_t i = 0; i <= N_BAND_STEPS; i++) {
        double x = x_from + (x_to - x_from) * (double)i / N_BAND_STEPS;
        estimate y = interval_at(data, x);
        if (isunordered(y.low, y.high))
            return;
        outline[i] = panel_point(p, x, y.high);
        outline[G_N_ELEMENTS(outline) - 1 - i] = panel_point(p, x, y.low);
    }
    panel_fill(p, outline, G_N_ELEMENTS(outline), colour, opacity);
}

static bool is_inside(const panel *p, point at) {
    return box_holds(box_grown(p->area, 0.5, 0.5), box_around(at, 0));
}

static bool is_same_point(point a, point b) {
    return a.x == b.x && a.y == b.y;
}

static void add_obstacles(panel *p, panel_layer layer) {
    const GArray *marks = p->marks[layer];
    obstacle kind = layer == LAYER_FAINT || marks->len > MAX_SOLID_MARKS ? OBSTACLE_FAINT : OBSTACLE_SOLID;
    for (size_t i = 0; i < marks->len; i++) {
        const mark *m = &g_array_index(marks, mark, i);
        obstacles_add_box(p->obstacles, box_around(m->at, MIN(m->style.radius, LABEL_CLEARANCE - 0.6)), kind);
    }
}

static void draw_layer(panel *p, panel_layer layer) {
    marks_draw(p->cv, (mark *)p->marks[layer]->data, p->marks[layer]->len);
    g_array_set_size(p->marks[layer], 0);
}

void panel_mark(panel *p, point at, mark_style style, panel_layer layer) {
    mark m = {at, style};
    if (is_inside(p, at))
        g_array_append_val(p->marks[layer], m);
    if (p->marks[LAYER_FAINT]->len == MAX_WAITING_MARKS) { /* Nothing goes beneath these, so they need not wait. */
        add_obstacles(p, LAYER_FAINT);
        draw_layer(p, LAYER_FAINT);
    }
}

bool panel_has_label(const panel *p, point at) {
    for (size_t i = 0; i < p->labels->len; i++)
        if (is_same_point(g_array_index(p->labels, label, i).anchor, at))
            return true;
    return false;
}

void panel_label(panel *p, point at, const char *text, lettering style, label_need need) {
    if (!is_inside(p, at) || p->labels->len == MAX_CANDIDATES || panel_has_label(p, at))
        return;
    style.max_width = MAX_LABEL_WIDTH;
    label l = {.anchor = at, .radius = LABEL_CLEARANCE, .size = lettering_measure(p->cv, text, style), .need = need};
    label_text t = {g_strdup(text), style};
    g_array_append_val(p->labels, l);
    g_array_append_val(p->label_texts, t);
}

static void draw_leaders(const panel *p) {
    for (size_t i = 0; i < p->labels->len; i++) {
        const label *l = &g_array_index(p->labels, label, i);
        if (!l->is_placed || !l->has_leader)
            continue;
        double length = hypot(l->leader_end.x - l->anchor.x, l->leader_end.y - l->anchor.y);
        point ends[] = {point_between(l->anchor, l->leader_end, l->radius / length),
                        point_between(l->anchor, l->leader_end, 1 - 1.5 / length)};
        canvas_line(p->cv, ends, 2, (stroke){.colour = MUTED_INK, .width = 0.55, .opacity = 0.9});
    }
}

/* A mark in a crowd is too small to carry a name. */
static void enlarge_labelled_marks(panel *p) {
    const GArray *crowd = p->marks[LAYER_MAIN];
    for (size_t i = 0; crowd->len > MAX_SOLID_MARKS && i < p->labels->len; i++) {
        const label *l = &g_array_index(p->labels, label, i);
        for (const mark *m = (mark *)crowd->data, *end = m + crowd->len;
             l->is_placed && l->need != LABEL_REQUIRED && m < end; m++)
            if (is_same_point(m->at, l->anchor)) {
                panel_mark(p, m->at, (mark_style){m->style.colour, 3.2F, 1, m->style.shape, m->style.is_hollow},
                           LAYER_TOP);
                break;
            }
    }
}

static void draw_labels(const panel *p) {
    for (size_t i = 0; i < p->labels->len; i++) {
        const label *l = &g_array_index(p->labels, label, i);
        const label_text *t = &g_array_index(p->label_texts, label_text, i);
        point corner = {l->place.left, l->place.top};
        if (!l->is_placed) {
            g_ptr_array_add(p->cv->unlabelled[l->need == LABEL_REQUIRED], g_strdup(t->text));
            continue;
        }
        if (obstacles_cover(p->obstacles, l->place) > 0)
            lettering_halo(p->cv, t->text, t->style, corner);
        lettering_draw(p->cv, t->text, t->style, corner, ALIGN_TOP_LEFT);
    }
}

void panel_close(panel *p, size_t max_labels) {
    for (int layer = 0; layer < N_LAYERS; layer++)
        add_obstacles(p, layer);
    obstacles_finish(p->obstacles);
    double room = fmin((p->area.right - p->area.left) * (p->area.bottom - p->area.top) / ROOMY_AREA, 1);
    if (p->labels->len > 0)
        labels_place((label *)p->labels->data, p->labels->len, (size_t)((double)max_labels * fmax(room, 0.3)),
                     p->obstacles);
    enlarge_labelled_marks(p);
    int above_leaders = p->marks[LAYER_MAIN]->len > MAX_SOLID_MARKS ? LAYER_TOP : LAYER_MAIN;
    for (int layer = 0; layer < N_LAYERS; layer++) {
        if (layer == above_leaders)
            draw_leaders(p);
        draw_layer(p, layer);
    }
    draw_labels(p);
    for (int layer = 0; layer < N_LAYERS; layer++)
        g_array_unref(p->marks[layer]);
    g_array_unref(p->labels);
    g_array_unref(p->label_texts);
    obstacles_free(p->obstacles);
}
