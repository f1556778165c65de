/* A cache of the complete results under one key, which holds only while that key's records are as they were. */
#pragma once

#include "rows/result.h"

/* Lists of result *, without their headings, by the hexadecimal id of their list of documents. */
GHashTable *totals_new(void);
/* Adds those of the folder, unless they are stale or damaged. */
void totals_load(GHashTable *totals, const char *folder, digest key);
/* A failure only costs time later, and is logged. */
void totals_save(GHashTable *totals, const char *folder, digest key);
