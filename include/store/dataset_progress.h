/* One model's progress on one dataset: which windows are done, and what they add up to. Records may come in any order
 * and any number of times, from a scorer or from a results folder. */
#pragma once

#include "rows/result.h"
#include "store/document_list.h"
#include "store/record.h"
#include "store/shard.h"

typedef struct dataset_progress dataset_progress;

/* The document list outlives it. Its texts are its documents, or one text if the protocol joins them. */
dataset_progress *dataset_progress_new(document_list *documents, const provenance *made_by, size_t n_shards);
void dataset_progress_free(dataset_progress *progress); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dataset_progress, dataset_progress_free)

/* Whether records need their blocks, because there is only one text. */
bool dataset_progress_wants_blocks(const dataset_progress *progress);
bool dataset_progress_has_text(const dataset_progress *progress, size_t text_index);
bool dataset_progress_has_window(const dataset_progress *progress, size_t text_index, uint64_t window_index);
double dataset_progress_bytes_left(const dataset_progress *progress);

/* The indices of the *n texts that have this digest. */
const uint32_t *dataset_progress_find(dataset_progress *progress, digest text, size_t *n);
/* Says whether the record was new. kernels is interned, or NULL. */
bool dataset_progress_add(dataset_progress *progress, size_t text_index, const window_record *r, const char *kernels);
/* Notes that a shard has ended its part of some dataset, so that those of this one that have not can be named. */
void dataset_progress_add_finished_shard(dataset_progress *progress, digest dataset_text, shard finished);

/* Appends the dataset's result and its groups', which take their names and provenance from heading. */
void dataset_progress_add_results(const dataset_progress *progress, const result *heading, GPtrArray *results);
