/* A run under way, which run.c sets up and turn.c takes each model through. */
#pragma once

#include "score/job.h"
#include "score/listed_model.h"

typedef struct {
    const char *name;
    void *source;
    document_list *documents;
    digest document_list_id;
    question_form questions;
} run_dataset;

typedef struct {
    const run_request *request;
    scored_model_options options; /* The request's, reporting to the meter. */
    int n_threads;
    progress_meter meter;
    GArray *datasets, *models; /* run_dataset, listed_model */
    GArray *chunks;            /* size_t: those of the run or, if each model has its own, all that they have. */
    listed_model reference;    /* Its name is NULL when there is none. */
    store *store;
    struct detail_log *log;
    struct spill *spill;
    GThread *preloader; /* While it runs, the next language model is its alone. */
    GPtrArray *results;
    size_t n_jobs_done;
    bool has_lost_output;
} run;

static inline listed_model *run_model(const run *r, size_t index) {
    return &g_array_index(r->models, listed_model, index);
}

/* The model's planned_task, one per dataset and chunk size in that order. */
GArray *run_list_tasks(const run *r, const listed_model *listed, bool is_identified);
/* Identifies the model, and checks that the chunks fit its context and the reference's. */
MUST_USE bool run_check_model(const run *r, listed_model *listed, const scored_model_options *options, errbuf *err);

typedef enum { TURN_DONE, TURN_OPENING_FAILED, TURN_SCORING_FAILED, TURN_REFERENCE_FAILED } turn_outcome;

/* Scores what the model lacks, and appends the results of the tasks that are done. A failure fills err. */
turn_outcome turn_take(run *r, size_t model_index, errbuf *err);
void turn_wait_for_preloader(run *r);
