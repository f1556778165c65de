/* The parts of text_work. A job's source is a corpus. */
#pragma once

#include "corpus/corpus.h"
#include "score/job.h"

/* One pass over the corpus. With uses_stated_counts, a record's own `words` and `bytes` count. */
document_list *count_documents(corpus *source, bool uses_stated_counts, errbuf *err);

typedef bool (*job_visitor)(const document *doc, size_t index, void *data, errbuf *err);
/* One pass over the documents, which fails if they are no longer those of the document list. */
MUST_USE bool job_visit(const job *j, job_visitor visit, void *data, errbuf *err);

/* Cuts the documents into windows and scores those that are lacking, a full batch at a time. */
MUST_USE bool model_pass_run(job *j, errbuf *err);
/* Compresses each document that is lacking, alone. */
MUST_USE bool baseline_pass_run(job *j, errbuf *err);
