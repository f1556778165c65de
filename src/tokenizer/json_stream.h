/* Reads tokenizer.json without building a tree of its vocabulary and merges, which are nearly all of its bytes. */
#pragma once

#include "base/json.h"
#include "tokenizer/vocabulary.h"

/* Fills v from model.vocab and model.merges, and returns the file with those two emptied. A Unigram vocabulary also
 * appends a double to scores for each token. Release with json_decref(). */
json_t *json_stream_read(byte_span file, vocabulary *v, GArray *scores, errbuf *err);
