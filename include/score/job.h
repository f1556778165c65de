/* A task under way, and the kinds of work that a run can do. The run opens the models, resumes, shards and stores; a
 * kind of work reads a dataset, and turns its documents into records. */
#pragma once

#include "base/progress.h"
#include "score/run.h"
#include "store/store.h"
#include "table/sheet.h"

/* Work is measured in bytes of text, which are known before the text is tokenized; speed in the line's own unit. */
typedef struct {
    double n_bytes, n_units;
} work_amount;

/* The progress of one job, which a scorer reports from inside a batch. For one thread at a time. */
typedef struct {
    progress_line line;
    double total_bytes;
    work_amount done, batch;
} progress_meter;

void progress_meter_begin_batch(progress_meter *m, work_amount batch);
/* Has the form of engine_options.on_progress, with a meter as its data. */
void progress_meter_show(double fraction_of_batch, void *data);

typedef struct {
    const planned_task *task;
    void *source; /* What the kind of work opened. */
    const document_list *documents;
    dataset_progress *progress;
    progress_meter *meter;
    int n_threads;

    const struct baseline *baseline; /* Or else the two below, of which the second may be NULL. */
    scored_model *scored, *reference;
    struct spill *spill;
    bool keeps_tokens, keeps_reference_rows;

    kept_work *kept; /* This and the next are NULL without a results folder. */
    journal *records;
    struct detail_log *log; /* NULL without a log_path. */
    GString *unwritten;
    bool has_lost_output; /* A write failed, so there is no point in trying another model. */
} job;

/* Fails if the files of a model have changed. Call it after a batch is scored, and before anything of it is kept. */
MUST_USE bool job_check_models(const job *j, errbuf *err);
/* Enters the record in the dataset's progress. It reaches the results folder with the next job_flush(). */
void job_keep(job *j, size_t text_index, const window_record *r);
MUST_USE bool job_flush(job *j, errbuf *err);

/* The rows of the file at log_path, or NULL. */
sheet *job_log(const job *j);

struct work_kind {
    /* Every dataset is opened before any is listed. Each returns NULL on failure. */
    void *(*open)(const named_source *dataset, const run_request *request, errbuf *err);
    document_list *(*list)(void *source, const run_request *request, errbuf *err);
    /* Makes the records that the job's progress lacks, and that fall to its shard. */
    bool (*score)(job *j, errbuf *err);
    void (*close)(void *source);
    /* Once it is listed: how its questions are put, and about how many bytes a model must read. NULL for text. */
    question_form (*describe)(const void *source, uint64_t *n_bytes);

    const char *log_option;
    const char *const *log_headers; /* Ends with NULL. */
};
