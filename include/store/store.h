/* A results folder, which any number of processes share without locks. docs/results.md describes its files. */
#pragma once

#include "store/dataset_progress.h"
#include "store/journal.h"

/* A line of a plan: one model on one dataset at one chunk size. A run lists all of them when it starts, and each again,
 * with the rest of made_by, when it has read the model. */
typedef struct {
    const char *model, *dataset;
    digest document_list_id, text_digest;
    provenance made_by;
    shard shard;
    uint64_t time_us;
} planned_task;

/* Names the records that may answer for a task: a digest of all that decides them, but for the text. */
digest store_key(const provenance *made_by);

typedef struct store store;

/* Makes the folder if need be, and names this process's files in it. Release with store_close(). */
store *store_open(const char *folder, errbuf *err);
void store_close(store *s); /* Accepts NULL. */

MUST_USE bool store_add_documents(store *s, const document_list *list, digest id, errbuf *err);
/* Stamps the tasks with the time. */
MUST_USE bool store_add_tasks(store *s, planned_task *tasks, size_t n_tasks, errbuf *err);
/* This process's file for the task's records. It belongs to the store. */
journal *store_records(store *s, const planned_task *t);
/* Marks the end of the task's shard, and waits for the disk. */
MUST_USE bool store_finish(store *s, const planned_task *t, errbuf *err);

/* Appends every task that some process has planned in the folder. */
MUST_USE bool store_read_tasks(const char *folder, GArray *tasks, errbuf *err);
document_list *store_read_documents(const char *folder, digest id, errbuf *err);
/* Adds the records that any process has written under this key for the dataset's texts. */
MUST_USE bool store_read_records(const char *folder, digest key, dataset_progress *progress, errbuf *err);

/* Appends the latest version of each name in the results folders, which are merged. folders ends with NULL. */
MUST_USE bool store_read_results(const char *const *folders, GPtrArray *results, errbuf *err);
