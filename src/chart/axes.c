#include "chart/axes.h"

#include <math.h>

static const double LEFT_ROOM = 40, TOP_ROOM = 22, TICK_ROOM = 22, TITLE_ROOM = 17, TICK_LENGTH = 4;
static const lettering TICK_TEXT = {.size = BODY_TEXT, .colour = MUTED_INK};
static const lettering TITLE_TEXT = {.size = BODY_TEXT, .colour = INK, .is_bold = true};
static const double SERIES_WIDTH = 50, HEADING_STEP = 14;
static const stroke AXIS_LINE = {.colour = GREY, .width = 1, .opacity = 1};
static const stroke GRID_LINE = {.colour = RULE, .width = 0.5, .opacity = 1};

box axes_inset(box space, bool has_x_title) {
    return (box){space.left + LEFT_ROOM, space.top + TOP_ROOM, space.right,
                 space.bottom - TICK_ROOM - (has_x_title ? TITLE_ROOM : 0)};
}

/* A rule that straddles two rows of pixels looks blurred. */
static void draw_rule(canvas *cv, point from, point to, stroke s) {
    double zoom = cv->pixels_per_unit, offset = fmod(fmax(round(s.width * zoom), 1), 2) / 2;
    point ends[] = {from, to};
    if (from.y == to.y)
        ends[0].y = ends[1].y = (round(from.y * zoom - offset) + offset) / zoom;
    else
        ends[0].x = ends[1].x = (round(from.x * zoom - offset) + offset) / zoom;
    canvas_line(cv, ends, 2, s);
}

void axes_bottom(const panel *p, const char *title) {
    box a = p->area;
    scale_tick ticks[SCALE_MAX_TICKS];
    size_t n = scale_ticks(&p->x, (size_t)fmax((a.right - a.left) / (p->x.kind == SCALE_DATE ? 78 : 58), 0), ticks);
    draw_rule(p->cv, (point){a.left, a.bottom}, (point){a.right, a.bottom}, AXIS_LINE);
    for (size_t i = 0; i < n; i++) {
        double x = panel_point(p, ticks[i].value, p->y.low).x;
        draw_rule(p->cv, (point){x, a.bottom}, (point){x, a.bottom + TICK_LENGTH}, AXIS_LINE);
        double reach = lettering_measure(p->cv, ticks[i].label, TICK_TEXT).x / 2 + 1; /* It must stay on the page. */
        lettering_draw(p->cv, ticks[i].label, TICK_TEXT,
                       (point){fmin(x, p->cv->width - reach), a.bottom + TICK_LENGTH + 3}, ALIGN_TOP);
    }
    lettering style = TITLE_TEXT;
    style.max_width = a.right - a.left;
    if (title)
        lettering_draw(p->cv, title, style, (point){(a.left + a.right) / 2, a.bottom + TICK_ROOM + 2}, ALIGN_TOP);
}

/* At the left edge the ticks run across the panel as its grid. */
static void draw_y_ticks(const panel *p, const scale *s, double x, uint32_t colour) {
    box a = p->area;
    bool is_left = x == a.left;
    scale_tick ticks[SCALE_MAX_TICKS];
    size_t n = scale_ticks(s, (size_t)fmax((a.bottom - a.top) / 30, 5), ticks);
    lettering style = TICK_TEXT;
    style.colour = colour;
    for (size_t i = 0; i < n; i++) {
        double y = a.bottom - scale_fraction(s, ticks[i].value) * (a.bottom - a.top);
        draw_rule(p->cv, (point){x, y}, (point){is_left ? a.right : x + TICK_LENGTH, y},
                  is_left ? GRID_LINE : (stroke){colour, 1, 0.6, SOLID});
        lettering_draw(p->cv, ticks[i].label, style, (point){x + (is_left ? -6 : TICK_LENGTH + 3), y},
                       is_left ? ALIGN_RIGHT : ALIGN_LEFT);
    }
}

box axes_left(const panel *p, const char *title) {
    lettering style = TITLE_TEXT;
    style.max_width = p->area.right - p->area.left + LEFT_ROOM;
    draw_y_ticks(p, &p->y, p->area.left, MUTED_INK);
    return lettering_draw(p->cv, title, style, (point){p->area.left - LEFT_ROOM, p->area.top - AXES_HEADING_OFFSET},
                          ALIGN_LEFT);
}

void axes_series(const panel *p, const scale *s, int index, const char *name, mark_style style) {
    int step = MAX(index - 1, 0);
    double x = index == 0 ? p->area.left : p->area.right + step * SERIES_WIDTH;
    mark heading = {{x, p->area.top - AXES_HEADING_OFFSET - step * HEADING_STEP}, style};
    lettering text = TITLE_TEXT;
    text.colour = style.colour;
    text.max_width = (p->area.right - p->area.left) / 2.5;
    draw_y_ticks(p, s, x, style.colour);
    draw_rule(p->cv, heading.at, (point){x, p->area.bottom}, (stroke){style.colour, 1, 0.6, SOLID});
    marks_draw(p->cv, &heading, 1);
    lettering_draw(p->cv, name, text, (point){x + (index == 0 ? 10 : -10), heading.at.y},
                   index == 0 ? ALIGN_LEFT : ALIGN_RIGHT);
}

box axes_series_inset(box space, int n_axes) {
    box area = axes_inset(space, false);
    area.top += HEADING_STEP * MAX(n_axes - 2, 0);
    area.right -= SERIES_WIDTH * (n_axes - 1) - (n_axes > 1 ? 8 : 0);
    return area;
}
