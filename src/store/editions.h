/* An edition ends when a dataset that it has listed turns up with other text. */
#pragma once

#include "store/results.h"

/* Drops the planned_task of the runs that came after the wanted edition, which may be NULL for the latest, and sorts
 * the others by when their runs started. */
MUST_USE bool editions_choose(GArray *tasks, const char *wanted, results_edition *found, errbuf *err);
