/* The axes around a panel. Their titles lie flat, above and below it. */
#pragma once

#include "chart/panel.h"

enum { AXES_HEADING_OFFSET = 13 }; /* From the top of a panel up to the middle of its title. */

/* What is left of space for a panel, once its axes have room. */
box axes_inset(box space, bool has_x_title);
/* title may be NULL. */
void axes_bottom(const panel *p, const char *title);
/* The left axis, with its grid. Returns the place of its title. */
box axes_left(const panel *p, const char *title);

/* An axis in a series' colour, headed by its mark and name. The first is on the left, with the grid; the others
 * stand to the right, each a step taller than the last, so that their names clear each other. */
void axes_series(const panel *p, const scale *s, int index, const char *name, mark_style style);
box axes_series_inset(box space, int n_axes);
