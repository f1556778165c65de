#include "chart/marks.h"

#include <math.h>

enum { ROOMY_COUNT = 200, STAMPED_COUNT = 1000 };
static const double FULL_RADIUS = 4.2, OUTLINE = 0.7;

mark_style marks_series(int index) {
    static const uint32_t colours[N_SERIES] = {BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, BROWN};
    return (mark_style){.colour = colours[index], .radius = FULL_RADIUS, .opacity = 1, .shape = index};
}

mark_style marks_in_crowd(mark_style style, size_t n) {
    double room = n > ROOMY_COUNT ? pow((double)ROOMY_COUNT / (double)n, 0.25) : 1;
    style.radius *= fmax(room, 0.25);
    style.opacity *= fmax(room, 0.3);
    return style;
}

static void trace_shape(cairo_t *cr, const mark *m) {
    /* The sizes make the shapes look equally heavy. */
    static const struct {
        int n_corners;
        double first_turn, size, inner_size;
    } polygons[] = {
        [SQUARE] = {4, 0.125, 1.24, 1.24}, [TRIANGLE] = {3, 0, 1.36, 1.36}, [WEDGE] = {3, 0.5, 1.36, 1.36},
        [DIAMOND] = {4, 0, 1.24, 1.24},    [PENTAGON] = {5, 0, 1.14, 1.14}, [STAR] = {10, 0, 1.5, 0.68},
        [HEXAGON] = {6, 0, 1.1, 1.1},      [CROSS] = {8, 0.125, 1.3, 0},    [PLUS] = {8, 0, 1.3, 0},
    };
    cairo_new_path(cr);
    if (m->style.shape == CIRCLE)
        cairo_arc(cr, m->at.x, m->at.y, m->style.radius, 0, 2 * G_PI);
    for (int i = 0, n = polygons[m->style.shape].n_corners; i < n; i++) {
        double angle = 2 * G_PI * (polygons[m->style.shape].first_turn + (double)i / n);
        double radius = m->style.radius * (i % 2 ? polygons[m->style.shape].inner_size : polygons[m->style.shape].size);
        cairo_line_to(cr, m->at.x + radius * sin(angle), m->at.y - radius * cos(angle));
    }
    cairo_close_path(cr);
}

static void draw_mark(cairo_t *cr, mark m) {
    bool is_opaque = m.style.opacity == 1, has_inside = m.style.shape < CROSS;
    if (is_opaque && has_inside) { /* A white rim keeps overlapping marks apart. */
        trace_shape(cr, &m);
        canvas_set_colour(cr, PAPER, 1);
        cairo_fill_preserve(cr);
        cairo_set_line_width(cr, 2 * OUTLINE);
        cairo_stroke(cr);
    }
    double pen = (m.style.shape == PLUS ? 0.62 : 0.34) * m.style.radius;
    m.style.radius -= m.style.is_hollow ? 0.6 * pen : 0;
    trace_shape(cr, &m);
    canvas_set_colour(cr, m.style.colour, m.style.opacity);
    cairo_set_line_width(cr, pen);
    if (m.style.is_hollow || !has_inside)
        cairo_stroke(cr);
    else
        cairo_fill(cr);
}

/* One style, drawn once, to be copied to whole pixels: many times faster than filling each of a crowd. */
typedef struct {
    mark_style style;
    cairo_surface_t *image;
    const uint32_t *pixels; /* [side, side], premultiplied. */
    int side;
} stamp;

static void clear_stamp(void *s) {
    cairo_surface_destroy(((stamp *)s)->image);
}

static const stamp *find_stamp(const canvas *cv, GArray *stamps, mark_style style) {
    for (size_t i = 0; i < stamps->len; i++) {
        const mark_style *known = &g_array_index(stamps, stamp, i).style;
        if (known->colour == style.colour && known->radius == style.radius && known->opacity == style.opacity &&
            known->shape == style.shape && known->is_hollow == style.is_hollow)
            return &g_array_index(stamps, stamp, i);
    }
    double reach = 1.5 * style.radius + (style.opacity == 1 ? OUTLINE : 0);
    stamp s = {.style = style, .side = 2 * (int)ceil(reach * cv->pixels_per_unit)};
    s.image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, s.side, s.side);
    cairo_t *cr = cairo_create(s.image);
    cairo_translate(cr, s.side / 2.0, s.side / 2.0);
    cairo_scale(cr, cv->pixels_per_unit, cv->pixels_per_unit);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    draw_mark(cr, (mark){.style = style});
    cairo_destroy(cr);
    cairo_surface_flush(s.image);
    s.pixels = (uint32_t *)cairo_image_surface_get_data(s.image);
    g_array_append_val(stamps, s);
    return &g_array_index(stamps, stamp, stamps->len - 1);
}

/* Porter and Duff's "over", with red and blue in one multiplication. */
static uint32_t blend(uint32_t over, uint32_t under) {
    uint32_t kept = 256 - (over >> 24);
    return over + ((under & 0xFF00FF) * kept >> 8 & 0xFF00FF) + ((under & 0xFF00) * kept >> 8 & 0xFF00);
}

static void stamp_marks(canvas *cv, const mark *marks, size_t n) {
    cairo_surface_t *page = cairo_get_target(cv->cr);
    cairo_surface_flush(page);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(page);
    int width = cairo_image_surface_get_width(page), height = cairo_image_surface_get_height(page);
    g_autoptr(GArray) stamps = g_array_new(FALSE, FALSE, sizeof(stamp));
    g_array_set_clear_func(stamps, clear_stamp);
    for (const mark *m = marks; pixels && m < marks + n; m++) {
        const stamp *s = find_stamp(cv, stamps, m->style);
        int side = s->side, left = (int)(m->at.x * cv->pixels_per_unit + 0.5) - side / 2,
            top = (int)(m->at.y * cv->pixels_per_unit + 0.5) - side / 2;
        if (!s->pixels || left < 0 || top < 0 || left + side > width || top + side > height)
            continue;
        for (int y = 0; y < side; y++) {
            uint32_t *row = pixels + (size_t)(top + y) * width + left;
            for (int x = 0; x < side; x++)
                row[x] = blend(s->pixels[y * side + x], row[x]);
        }
    }
    cairo_surface_mark_dirty(page);
}

void marks_draw(canvas *cv, const mark *marks, size_t n) {
    cv->n_marks += n;
    if (n >= STAMPED_COUNT && canvas_is_raster(cv)) {
        stamp_marks(cv, marks, n);
        return;
    }
    for (size_t i = 0; i < n; i++)
        draw_mark(cv->cr, marks[i]);
}
