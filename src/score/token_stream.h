/* Tokenizes a job's documents on several threads, and hands them on in their order. */
#pragma once

#include "corpus/corpus.h"
#include "score/job.h"

typedef struct {
    size_t index;
    digest digest;
    const char *place;
    size_t n_bytes;
    const int32_t *ids;
    size_t n_ids;
    tokenizer_losses losses;
} coded_text;

/* Called on the thread that adds the documents. The text is valid during the call. */
typedef bool (*coded_text_visitor)(const coded_text *text, void *data, errbuf *err);

typedef struct token_stream token_stream;

token_stream *token_stream_new(const job *j, coded_text_visitor visit, void *data, errbuf *err);
void token_stream_free(token_stream *stream); /* Accepts NULL. */

/* The failure may be an earlier document's. */
MUST_USE bool token_stream_add(token_stream *stream, const document *doc, size_t index, errbuf *err);
MUST_USE bool token_stream_finish(token_stream *stream, errbuf *err);
