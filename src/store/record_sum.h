/* The sum of many records. */
#pragma once

#include "rows/result.h"
#include "store/document_list.h"
#include "store/record.h"

typedef struct {
    uint64_t counts[N_COUNTS];
    GHashTable *histogram; /* Tokens by divergence bin; NULL until there are some. */
} record_sum;

void record_sum_add(record_sum *sum, const window_record *r);
void record_sum_clear(record_sum *sum);

/* Why these sums make no result, or NULL. */
const char *record_sum_fault(const record_sum *sum);
result_totals record_sum_totals(const record_sum *sum, const document_group *documents);
result_comparison record_sum_comparison(const record_sum *sum);

double nats_of_bytes(double n_bytes); /* At 8 bits each. */
