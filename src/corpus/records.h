/* Cuts one file into records: the whole of a text file, or each value of JSON Lines or of a JSON array. */
#pragma once

#include <jansson.h>

#include "corpus/stream.h"

/* The first size_bytes at hand in content, not yet checked or parsed, so that passing over a record is cheap. */
typedef struct {
    const stream *content;
    size_t size_bytes;
    bool is_json;
    uint64_t line; /* Where a JSON record starts. */
} raw_record;

typedef bool (*record_visitor)(const raw_record *r, void *data);
MUST_USE bool records_visit(stream *content, bool is_json, record_visitor visit, void *data);
/* Whether the bytes at hand begin as an array or an object does. */
bool records_look_like_json(const stream *content);
/* Returns NULL after filling the stream's errbuf. Release with json_decref(). */
json_t *record_parse(const raw_record *r);
