/* Rows, gathered by their value in one column. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name; /* As first spelled; "" for blank cells; NULL for the group of all rows. */
    GArray *rows;     /* Of size_t, ascending. */
} group;

/* Splits rows (size_t) by texts[row]. Returns groups in natural order of their names, whose case is ignored; if texts
 * is NULL, one of all the rows. Release with g_ptr_array_unref(). */
GPtrArray *groups_split(const char *const *texts, const GArray *rows);
