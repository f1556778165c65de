/* The readers of files that hold records, and what they share. Each builds only the fields that are asked for, so that
 * memory follows the bytes of a record and not the number of its parts. */
#pragma once

#include "corpus/stream.h"
#include "corpus/walk.h"

enum { RECORD_MAX_BYTES = 500 * 1000 * 1000, RECORD_MAX_VALUES = 100 * 1000 };
#define RECORD_TOO_LARGE "a document may have at most 500 MB"
#define RECORD_TOO_MANY_VALUES "the fields that are read may hold at most 100,000 values"

typedef struct {
    const char *names[CORPUS_MAX_FIELDS];
    size_t n_names;
    size_t n_telling;       /* The first names. A file whose name says nothing holds records if it has one of them. */
    uint64_t single_values; /* A bit for each name that is of no use as a list or an object. */
    /* Asked once before each record, which is otherwise passed over cheaply. NULL wants all. */
    bool (*wants_next)(void *data);
    /* bare is the record itself where it is JSON and not an object, and otherwise NULL. */
    bool (*visit)(const corpus_record *record, const json_t *bare, void *data);
    void *data;
} record_request;

MUST_USE bool records_visit_json(stream *content, const record_request *request);
/* The header may show another delimiter than the expected one. */
MUST_USE bool records_visit_delimited(stream *content, char delimiter, const record_request *request);
MUST_USE bool records_visit_parquet(stream *content, const record_request *request);
MUST_USE bool records_visit_wet(stream *content, const record_request *request);

/* These look ahead in a file whose name says nothing, and use none of it up. */
bool records_start_as_json(const stream *content);
bool records_are_json(stream *content, const record_request *request);
/* The delimiter, or 0 if it is no table. */
char records_delimiter(stream *content, const record_request *request);

/* Where a reader puts one record after another together. */
typedef struct {
    const record_request *request;
    const char *file;
    json_t *values[CORPUS_MAX_FIELDS]; /* Not owned. */
    GString *field_names, *place;
    size_t number_offset; /* In place. */
} record_maker;

/* separator stands between the file and a record's number. */
record_maker record_maker_new(const record_request *request, const char *file, const char *separator);
void record_maker_clear(record_maker *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(record_maker, record_maker_clear)

static inline bool record_wants_single(const record_request *request, size_t index) {
    return request->single_values >> index & 1;
}
static inline bool record_is_wanted(const record_request *request) {
    return !request->wants_next || request->wants_next(request->data);
}
/* Adds to the names that messages show, as long as they are few. */
void record_list_field(record_maker *m, const char *name, size_t length);
/* Returns the place of the record with this number. */
const char *record_set_number(record_maker *m, uint64_t number);
/* Gives m->values to the visitor. */
MUST_USE bool record_visit(record_maker *m, uint64_t number, const json_t *bare);
/* Likewise, after taking them from a JSON value. */
MUST_USE bool record_visit_value(record_maker *m, uint64_t number, json_t *value);
/* "meta.source" reaches into an object, unless a field has that very name; "messages.-1" reaches into a list. */
json_t *record_find(json_t *value, const char *name);
