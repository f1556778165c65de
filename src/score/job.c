#include "score/job.h"

typedef struct {
    const GArray *digests;
    size_t index;
    job_visitor visit;
    void *data;
} checked_pass;

static bool check_document(const document *doc, void *data, errbuf *err) {
    checked_pass *pass = data;
    if (pass->index == pass->digests->len ||
        digest_compare(doc->digest, g_array_index(pass->digests, digest, pass->index)))
        return error_set(err, "%s: the text has changed since this run began", doc->place);
    return pass->visit(doc, pass->index++, pass->data, err);
}

bool job_visit(const job *j, job_visitor visit, void *data, errbuf *err) {
    checked_pass pass = {j->documents->digests, 0, visit, data};
    return corpus_visit(j->corpus, check_document, &pass, err) &&
           (pass.index == pass.digests->len ||
            error_set(err, "%s: has lost documents since this run began", j->task->dataset));
}

void job_keep(job *j, size_t text_index, const window_record *r) {
    if (dataset_progress_add(j->progress, text_index, r, j->task->made_by.kernels) && j->records)
        record_to_line(r, j->unwritten);
}

bool job_flush(job *j, errbuf *err) {
    j->has_lost_output = (j->records && !journal_append(j->records, j->unwritten, err)) ||
                         (j->tokens && !token_log_check(j->tokens, err));
    g_string_truncate(j->unwritten, 0);
    return !j->has_lost_output;
}
