#include "score/text_work.h"

static void *open_corpus(const named_source *dataset, const run_request *request, errbuf *err) {
    return corpus_open(dataset->source, &request->corpus, err);
}

static document_list *list_documents(void *source, const run_request *request, errbuf *err) {
    return count_documents(source, request->scoring.protocol->uses_stated_counts, err);
}

static bool score_text(job *j, errbuf *err) {
    return (j->baseline ? baseline_pass_run : model_pass_run)(j, err);
}

static void close_corpus(void *source) {
    corpus_close(source);
}

static const char *const LOG_HEADERS[] = {"model",    "dataset",  "chunk", "document",
                                          "position", "token_id", "nats",  NULL};

const work_kind text_work = {open_corpus, list_documents, score_text, close_corpus, NULL, "--per-token", LOG_HEADERS};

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
    return corpus_visit(j->source, check_document, &pass, err) &&
           (pass.index == pass.digests->len ||
            error_set(err, "%s: has lost documents since this run began", j->task->dataset));
}
