/* A results folder, which any number of processes share without locks. docs/results.md describes its files. */
#pragma once

#include "store/dataset_progress.h"
#include "store/journal.h"

/* Why a run could not score a model. */
typedef enum { TROUBLE_NONE, TROUBLE_FAILED, TROUBLE_NOT_FOUND, TROUBLE_BEING_WRITTEN, N_TROUBLES } model_trouble;

/* A line of a plan: one model on one dataset at one chunk size. made_by has a scorer once the model has been read. */
typedef struct {
    const char *model, *dataset, *selection;
    digest place;  /* Of where the model lies: what comes to lie there later replaces it. Zero in format 1. */
    digest files;  /* Changes whenever its files do; zero if it has none. */
    bool is_named; /* The user chose the name of the model. */
    model_trouble trouble;
    digest document_list_id, text_digest;
    provenance made_by;
    bool is_chunk_guessed; /* It is to be the context of a model that has not been read. */
    shard shard;
    uint64_t time_us;

    /* Only of a task that was read. */
    uint64_t run_start_us;
    size_t folder_index;
} planned_task;

/* The result that answers for the task, as yet without figures. missing may be NULL. */
result planned_task_heading(const planned_task *t, const char *missing);
/* What result.missing says of a model in this trouble. */
const char *model_trouble_text(model_trouble trouble);

/* The fields of a plan's line that describe the model. Writing leaves out the protocol, chunk and stride. */
void provenance_to_json(const provenance *p, json_t *object);
provenance provenance_from_json(const json_t *object);

/* Names the records that may answer for a task: a digest of all that decides them, but for the text. */
digest store_key(const provenance *made_by);

typedef struct store store;

/* Makes the folder if need be, and names this process's files in it. Release with store_close(). */
store *store_open(const char *folder, errbuf *err);
void store_close(store *s); /* Accepts NULL. */

MUST_USE bool store_add_documents(store *s, const document_list *list, digest id, errbuf *err);
/* Takes all of one model's planned_task. What the folder says already is not written again. */
MUST_USE bool store_add_tasks(store *s, const GArray *tasks, errbuf *err);
/* This process's file for the task's records. It belongs to the store, until the next store_add_tasks(). */
journal *store_records(store *s, const planned_task *t);
/* Marks the end of the task's shard, and waits for the disk. */
MUST_USE bool store_finish(store *s, const planned_task *t, errbuf *err);

/* All the work that is done under one key, on several datasets: each file of records is read once for all of them. */
typedef struct kept_work kept_work;

/* Release with kept_work_free(). */
kept_work *kept_work_new(const provenance *made_by);
void kept_work_free(kept_work *k); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kept_work, kept_work_free)

/* Returns the dataset's index. The list outlives k. */
size_t kept_work_add_dataset(kept_work *k, document_list *documents, digest id, size_t n_shards);
/* Adds what any process has kept in the folders, which end with NULL. Call it once, after the datasets are added. */
MUST_USE bool kept_work_read(kept_work *k, const char *const *folders, errbuf *err);
/* NULL if the folders' totals answer for the dataset, so that nothing is left to do. */
dataset_progress *kept_work_progress(const kept_work *k, size_t dataset_index);
/* Gives a record that was made for one dataset to the others that hold its text. */
void kept_work_share(kept_work *k, const dataset_progress *made_for, const window_record *r, const char *kernels);
/* As dataset_progress_add_results(). */
void kept_work_add_results(kept_work *k, size_t dataset_index, const result *heading, GPtrArray *results);
/* Keeps the complete results that were asked for as totals, to spare later readers the records. */
void kept_work_save_totals(kept_work *k, const char *folder);
