/* Rows sorted into leaderboards. A board holds only what may be compared: one protocol, one chunk size, the same text
 * and selection of it, and for divergences one reference. */
#pragma once

#include "rows/row.h"

/* How a model stands to the one ranked just above it. */
typedef enum {
    BOARD_APART, /* Also the first, the unranked, and all on a board that has no intervals. */
    BOARD_TIED,
    BOARD_UNTESTED, /* The intervals overlap or are lacking, and there are no documents to pair. */
} board_verdict;

typedef struct {
    const row *facts;  /* One of the model's rows: its name, size and scorer. */
    GHashTable *cells; /* From a column's name to the row. */
    double average, margin, precision_bound;
    guint place; /* In entries. */
    guint rank;  /* From 1; 0 if work is missing. */
    board_verdict verdict;
} board_entry;

typedef struct {
    const char *name;
    const row *facts; /* One of its rows: the text's hash and size. */
} board_column;

typedef struct {
    row_measure measure;
    const row *settings;  /* One of its rows: the protocol, chunk, stride and selection. */
    const char *split_of; /* The dataset whose groups are the columns; such a board has no average or ranks. */
    bool is_by_position;  /* A split whose columns are ranges of positions, in their order. */
    GPtrArray *columns;   /* board_column * */
    GPtrArray *entries;   /* board_entry *, the best first. */
    GPtrArray *splits;    /* board * */
    bool has_rival_text;  /* Another board differs from this one only in its text. */
    GHashTable *column_of, *entry_of, *split_by_dataset, *positions_by_dataset;
} board;

/* Returns a list of boards, ranked by the measure, which point into rows. Release with g_ptr_array_unref(). */
GPtrArray *boards_gather(const GPtrArray *rows, row_measure measure, errbuf *err);
/* The boards of rates, and then those of accuracies. */
GPtrArray *boards_gather_leading(const GPtrArray *rows, errbuf *err);
/* Fills in averages, ranks and verdicts, and sorts the entries of the board and its splits. */
void board_rank(board *b);

const board_column *board_column_at(const board *b, guint column);
/* NULL where the model has no row. */
const row *board_cell(const board *b, const board_entry *entry, guint column);
/* The row, if it has a figure. */
const row *board_scored_cell(const board *b, const board_entry *entry, guint column);
/* NaN where there is none. The column after the last is the average. */
double board_value(const board *b, const board_entry *entry, guint column);
double board_margin(const board *b, const board_entry *entry, guint column);
/* The 95% margin of the difference between two entries there, document by document. NaN if they cannot be paired. */
double board_paired_margin(const board *b, const board_entry *first, const board_entry *second, guint column);
/* Whether the test holds for any cell that has a figure, or for any of this entry's. */
bool board_entry_any_cell(const board *b, const board_entry *entry, bool (*test)(const row *));
bool board_any_cell(const board *b, bool (*test)(const row *));
bool board_has_intervals(const board *b);
