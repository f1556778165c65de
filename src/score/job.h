/* A task under way: where its documents come from, and where its records go. */
#pragma once

#include "backend/progress_meter.h"
#include "corpus/corpus.h"
#include "score/token_log.h"
#include "store/store.h"

typedef struct {
    const planned_task *task;
    corpus *corpus;
    const document_list *documents;
    dataset_progress *progress;
    progress_meter *meter;
    journal *records;  /* NULL without a results folder. */
    token_log *tokens; /* NULL without --per-token. */
    GString *unwritten;
    bool has_lost_output; /* A write failed, so there is no point in trying another model. */
} job;

typedef bool (*job_visitor)(const document *doc, size_t index, void *data, errbuf *err);
/* One pass over the documents, which fails if they are no longer those of the document list. */
MUST_USE bool job_visit(const job *j, job_visitor visit, void *data, errbuf *err);

/* Enters the record in the dataset's progress. It reaches the results folder with the next job_flush(). */
void job_keep(job *j, size_t text_index, const window_record *r);
MUST_USE bool job_flush(job *j, errbuf *err);
