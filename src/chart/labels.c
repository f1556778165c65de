#include "chart/labels.h"

#include <math.h>

enum { N_DIRECTIONS = 16, N_PASSES = 2, MAX_PAIRED = 16 };

/* Costs are in page units of leader. */
static const double RINGS[] = {0, 11, 20, 31, 45, 62, 85, 115};
static const double MAX_COST[] = {[LABEL_REQUIRED] = 1000, [LABEL_WANTED] = 68, [LABEL_OPTIONAL] = 14};
static const double GAP = 3.5, LEADER_COST = 8, CROSSING_COST = 60, OVER_MARK_COST = 14, AMBIGUITY_COST = 24,
                    COVER_COST = 0.12;

typedef struct {
    GPtrArray *labels; /* The required ones, and the others that have a place. */
    const obstacles *map;
} layout;

static double turn(point a, point b, point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool segments_cross(point a, point b, point c, point d) {
    return turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;
}

static bool leaders_cross(const label *a, const label *b) {
    return a->has_leader && b->has_leader && segments_cross(a->anchor, a->leader_end, b->anchor, b->leader_end);
}

static bool leader_meets(const label *l, box b) {
    b = box_grown(b, 1, 1);
    return l->has_leader &&
           (segments_cross(l->anchor, l->leader_end, (point){b.left, b.top}, (point){b.right, b.bottom}) ||
            segments_cross(l->anchor, l->leader_end, (point){b.left, b.bottom}, (point){b.right, b.top}));
}

static label candidate(const label *l, double ring, int direction, box bounds) {
    double angle = 2 * G_PI * direction / N_DIRECTIONS, dx = cos(angle), dy = -sin(angle);
    double reach = l->radius + GAP + ring;
    label c = *l;
    c.is_placed = true;
    c.has_leader = ring > 0;
    c.leader_end = (point){l->anchor.x + reach * dx, l->anchor.y + reach * dy};
    /* The box touches that point with the side or the corner that faces the anchor. */
    double left = c.leader_end.x + l->size.x * (CLAMP(1.5 * dx, -1, 1) - 1) / 2;
    bool is_beside = fabs(dx) >= 0.8;
    double top = c.leader_end.y + l->size.y * ((is_beside ? dy : copysign(1, dy)) - 1) / 2;
    /* Above or below that point, a label may slide in from the edge. */
    if (!is_beside && box_holds(bounds, box_around(c.leader_end, 0)))
        left = fmax(fmin(left, bounds.right - l->size.x - 1), bounds.left);
    c.place = (box){left, top, left + l->size.x, top + l->size.y};
    return c;
}

/* A label in line with its mark is plainly that mark's: right reads best, then left, above and below. A leader
 * should slant, or it looks like an interval. */
static double direction_cost(int direction, bool has_leader) {
    static const double beside[N_DIRECTIONS] = {0, 15, 15, 17, 4, 17, 15, 15, 1, 15, 16, 18, 5, 18, 16, 15};
    static const double led[N_DIRECTIONS] = {2, 1, 0, 2, 14, 2, 0, 1, 2, 1, 1, 3, 14, 3, 1, 1};
    return has_leader ? led[direction] : beside[direction];
}

static double leader_cost(const label *c, const obstacles *map) {
    double length = hypot(c->leader_end.x - c->anchor.x, c->leader_end.y - c->anchor.y), cost = LEADER_COST;
    for (int along = (int)c->radius + 6; along < length; along += 3) {
        uint32_t cover = obstacles_cover(map, box_around(point_between(c->anchor, c->leader_end, along / length), 2));
        cost += cover >= OBSTACLE_SOLID ? OVER_MARK_COST : COVER_COST / 3 * cover;
    }
    return cost;
}

/* Whether a mark other than the label's own lies so near that a reader might give it the name. */
static bool is_ambiguous(const label *c, const obstacles *map) {
    box near = box_grown(c->place, GAP + 3, c->has_leader ? 0 : GAP - 1.5), own = box_around(c->anchor, c->radius + 1);
    box shared = {fmax(near.left, own.left), fmax(near.top, own.top), fmin(near.right, own.right),
                  fmin(near.bottom, own.bottom)};
    uint32_t own_cover = box_meets(near, own) ? obstacles_cover(map, shared) : 0;
    return obstacles_cover(map, near) / OBSTACLE_SOLID > own_cover / OBSTACLE_SOLID;
}

/* Whether a line runs between a mark and the label above or below it. */
static bool is_cut_off(const label *c, const obstacles *map) {
    bool is_above = c->place.bottom < c->anchor.y;
    bool is_below = c->place.top > c->anchor.y;
    double y = is_above ? c->place.bottom : c->place.top;
    box gap = {c->anchor.x + c->radius + 2, y - 2, c->anchor.x + c->radius + 8, y + 2};
    return (is_above || is_below) && obstacles_cover(map, gap) >= 6 * OBSTACLE_LINE;
}

/* The cost of putting self at c; infinite where that is forbidden. */
static double position_cost(const layout *all, const label *self, const label *c) {
    uint32_t cover = obstacles_cover(all->map, box_grown(c->place, 0, -1));
    if (!box_holds(obstacles_bounds(all->map), c->place) || cover >= OBSTACLE_SOLID)
        return INFINITY;
    double cost = COVER_COST * cover + (is_ambiguous(c, all->map) ? AMBIGUITY_COST : 0);
    for (size_t i = 0; i < all->labels->len; i++) {
        const label *other = all->labels->pdata[i];
        if (other == self || !other->is_placed)
            continue;
        if (box_meets(box_grown(c->place, 6, 0.5), other->place) || leader_meets(c, other->place) ||
            leader_meets(other, c->place))
            return INFINITY;
        if (leaders_cross(c, other))
            cost += CROSSING_COST;
    }
    return cost + (c->has_leader ? leader_cost(c, all->map) : is_cut_off(c, all->map) ? AMBIGUITY_COST : 0);
}

/* Moves l to its cheapest position, given the others, and returns the cost. Leaves it alone if there is none within its
 * means. */
static double place(const layout *all, label *l) {
    double least = MAX_COST[l->need];
    label best = *l;
    for (size_t ring = 0; ring < G_N_ELEMENTS(RINGS) && RINGS[ring] < least; ring++)
        for (int direction = 0; direction < N_DIRECTIONS; direction++) {
            label c = candidate(l, RINGS[ring], direction, obstacles_bounds(all->map));
            double cost = RINGS[ring] + direction_cost(direction, c.has_leader) + position_cost(all, l, &c);
            if (cost < least) {
                least = cost;
                best = c;
            }
        }
    *l = best;
    return least;
}

/* What a pair costs once each has moved to its best place, given the other. */
static double settle(const layout *all, label *first, label *second) {
    place(all, first);
    double second_cost = place(all, second);
    return second_cost + place(all, first);
}

/* A label may hold the only good place of its neighbour, which no move of one label mends. */
static void yield_if_better(const layout *all, label *earlier, label *later) {
    double cost = settle(all, earlier, later);
    const label before[] = {*earlier, *later};
    earlier->is_placed = later->is_placed = false;
    if (settle(all, later, earlier) >= cost || !earlier->is_placed) {
        *earlier = before[0];
        *later = before[1];
    }
}

static bool is_well_placed(const label *l) {
    return l->is_placed && !l->has_leader;
}

static void place_required(const layout *all, label *labels, size_t n) {
    for (label *l = labels; l < labels + n; l++)
        if (l->need == LABEL_REQUIRED) {
            g_ptr_array_add(all->labels, l);
            place(all, l);
        }
    guint n_paired = MIN(all->labels->len, MAX_PAIRED);
    for (int pass = 0; pass < N_PASSES; pass++)
        for (guint j = 0; j < n_paired; j++)
            for (guint i = 0; i < j; i++)
                if (!is_well_placed(all->labels->pdata[j]))
                    yield_if_better(all, all->labels->pdata[i], all->labels->pdata[j]);
}

void labels_place(label *labels, size_t n, size_t max_labels, const obstacles *map) {
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    layout all = {shown, map};
    place_required(&all, labels, n);
    for (int pass = 0; pass < N_PASSES; pass++)
        for (label *l = labels; l < labels + n; l++) {
            bool is_shown = l->is_placed || l->need == LABEL_REQUIRED;
            if (is_shown || shown->len < max_labels)
                place(&all, l);
            if (l->is_placed && !is_shown)
                g_ptr_array_add(shown, l);
        }
}
