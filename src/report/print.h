/* Leaderboards for people to read. boards is from boards_gather(). */
#pragma once

#include "rows/board.h"

/* format is SHEET_TABLE or SHEET_MARKDOWN. */
void print_text(FILE *out, sheet_format format, const GPtrArray *boards);
/* One page that needs no other file. It carries rows as CSV, for its reader to download. */
void print_html(FILE *out, const GPtrArray *boards, const GPtrArray *rows);
