/* Which of a table's columns holds what. */
#pragma once

#include "density/catalog.h"

typedef struct {
    int column;
    bool is_named; /* By --column, so that its scores are taken as they stand. */
} score_column;

/* Each is TABLE_NO_COLUMN if the table lacks it. */
typedef struct {
    int columns[N_COLUMNS];
    score_column scores[MAX_BENCHMARKS];
    bool is_log; /* It names each run, and so may have several of one model. */
} table_layout;

/* mappings are the options KEY=HEADER. Each HEADER must be in one of c's tables. */
MUST_USE bool columns_check(const catalog *c, char *const *mappings, errbuf *err);
MUST_USE bool columns_find(const catalog *c, const table *t, char *const *mappings, table_layout *layout, errbuf *err);
/* Says that t lacks the column, and how to name it. Returns false. */
bool columns_refuse(const table *t, catalog_column column, errbuf *err);
/* The column of scores with this header, which takes no unit but percent or fraction; else TABLE_NO_COLUMN. */
int columns_find_scores(const table *t, const char *header);
