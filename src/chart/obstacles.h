/* A map of what is drawn in a panel, which says at once how much a box would cover. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "chart/geometry.h"

/* The cost of covering one square unit. */
typedef enum { OBSTACLE_NONE = 0, OBSTACLE_FAINT = 1, OBSTACLE_LINE = 8, OBSTACLE_SOLID = 1 << 17 } obstacle;

typedef struct obstacles obstacles;

obstacles *obstacles_new(box bounds);
void obstacles_free(obstacles *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(obstacles, obstacles_free)

void obstacles_add_box(obstacles *map, box b, obstacle kind);
void obstacles_add_line(obstacles *map, point from, point to, obstacle kind);
/* Ends the adding and allows the asking. */
void obstacles_finish(obstacles *map);

box obstacles_bounds(const obstacles *map);
/* The cost of all that b covers; OBSTACLE_SOLID or more if any of it is solid. */
uint32_t obstacles_cover(const obstacles *map, box b);
