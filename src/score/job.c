#include "score/job.h"

#include "score/detail_log.h"

bool job_check_models(const job *j, errbuf *err) {
    return scored_model_check(j->scored, err) && (!j->reference || scored_model_check(j->reference, err));
}

void job_keep(job *j, size_t text_index, const window_record *r) {
    const char *kernels = j->task->made_by.kernels;
    if (!dataset_progress_add(j->progress, text_index, r, kernels) || !j->records)
        return;
    record_to_line(r, j->unwritten);
    if (j->kept)
        kept_work_share(j->kept, j->progress, r, kernels);
}

sheet *job_log(const job *j) {
    return j->log ? detail_log_rows(j->log) : NULL;
}

bool job_flush(job *j, errbuf *err) {
    j->has_lost_output =
        (j->records && !journal_append(j->records, j->unwritten, err)) || (j->log && !detail_log_check(j->log, err));
    g_string_truncate(j->unwritten, 0);
    return !j->has_lost_output;
}
