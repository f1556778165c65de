/* The models of a board that were compared with a reference, ranked by KL divergence on each dataset. */
#pragma once

#include "rows/board.h"

enum { DIVERGENCE_N_FIGURES = 4 };

extern const char *const divergence_headers[DIVERGENCE_N_FIGURES];

/* Returns a list with a list of const row * for each reference and dataset. Release with g_ptr_array_unref(). */
GPtrArray *divergence_rankings(const board *b);
/* Release each string with g_free(). */
char *divergence_title(const GPtrArray *ranking);
/* The text under that header, and the value to sort it by. */
char *divergence_figure(const row *r, int figure, double *value);
