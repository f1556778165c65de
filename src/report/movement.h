/* Each model's change in rank since the board before: that of the period before, else that of the edition before. */
#pragma once

#include "rows/board.h"

typedef struct {
    const board *earlier;
    char *since; /* "edition 2" */
} movement;

typedef GHashTable movements;

/* earlier_boards, which may be NULL, are those of the edition of that number. Release with g_hash_table_unref(). */
movements *movements_find(const GPtrArray *boards, const GPtrArray *earlier_boards, size_t earlier_number);
/* NULL if the board has none before it. */
const movement *movement_of(const movements *all, const board *b);
/* "+2" for two places up, "0", "new", or "" without a rank; *places is NaN for the last two. Release with g_free(). */
char *movement_text(const movement *m, const board_entry *entry, double *places);
