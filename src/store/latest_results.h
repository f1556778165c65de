/* Turns the plans and records of results folders into the latest result for each model and dataset. */
#pragma once

#include "store/name_filter.h"

/* Appends results in the order of model, dataset and chunk size. folders ends with NULL. */
MUST_USE bool latest_results_read(const char *const *folders, const results_query *query, name_filter *filter,
                                  GPtrArray *results, errbuf *err);
