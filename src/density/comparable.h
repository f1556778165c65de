/* Of all that results hold, the one leaderboard that a figure or a fit may use. */
#pragma once

#include "density/measured.h"
#include "rows/board.h"

/* Returns a list as from rows_new(), or NULL. */
GPtrArray *comparable_read(const measured_options *options, bool with_positions, errbuf *err);
bool comparable_has_models(const GPtrArray *boards);
/* Prefers whole texts to samples, and the usual chunk size or else the largest, and says what that leaves out. Refuses
 * a protocol that gives no compression rate, and models that were not measured alike. */
const board *comparable_board(const GPtrArray *boards, errbuf *err);
/* Whether the tokenizer lost so much of the text that the entry's rates cannot be ranked among the others'. */
bool comparable_excludes(const board *b, const board_entry *entry);
estimate comparable_estimate(const board *b, const board_entry *entry, guint column);
/* Adds three cells: the value and the ends of its interval. */
void comparable_add_estimate(sheet *rows, estimate e, int n_decimals);
measured_settings comparable_settings(const board *b);
