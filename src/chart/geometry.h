/* Places on the page, in page units: x to the right, y down. */
#pragma once

#include <stdbool.h>

typedef struct {
    double x, y;
} point;

typedef struct {
    double left, top, right, bottom;
} box;

static inline box box_around(point p, double radius) {
    return (box){p.x - radius, p.y - radius, p.x + radius, p.y + radius};
}

static inline box box_grown(box b, double x_margin, double y_margin) {
    return (box){b.left - x_margin, b.top - y_margin, b.right + x_margin, b.bottom + y_margin};
}

static inline bool box_meets(box a, box b) {
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

static inline bool box_holds(box outer, box inner) {
    return inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top &&
           inner.bottom <= outer.bottom;
}

static inline point point_between(point a, point b, double fraction) {
    return (point){a.x + fraction * (b.x - a.x), a.y + fraction * (b.y - a.y)};
}
