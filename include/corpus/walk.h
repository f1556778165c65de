/* One pass over a dataset, as files, as documents or as whole records. A path is any that corpus_open() takes. Of the
 * options, those that choose and split documents (since, until, group_by, max_bytes) have no effect here. What a
 * visitor is given is valid during the call; returning false, with err filled, ends the walk. */
#pragma once

#include "base/json.h"
#include "corpus/corpus.h"

typedef struct {
    const char *name;  /* Below the dataset's root, or a lone file's own name; "" for a pipe. */
    const char *place; /* For messages. */
    bool is_binary;    /* Neither text nor records: a PDF, an EPUB or a picture. */
    const char *head;  /* Its first few thousand bytes, until more is asked for below. */
    size_t head_bytes;
} corpus_file;

/* Visits what is left when folders, archives and compression are opened. Hidden files, and those that describe the
 * dataset, are left out. A file that cannot be read is visited too, and fails when its bytes or documents are asked
 * for. */
typedef bool (*corpus_file_visitor)(corpus_file *file, void *data, errbuf *err);
MUST_USE bool corpus_walk_files(const char *path, const corpus_options *options, corpus_file_visitor visit, void *data,
                                errbuf *err);
/* The whole file, in whatever encoding it has, or NULL. After a failure here or below, the walk may go on. */
const char *corpus_file_bytes(corpus_file *file, size_t *size_bytes, errbuf *err);
/* The one document of a text file, or one for each record, with its date and id. Call it once, and last. */
MUST_USE bool corpus_file_documents(corpus_file *file, document_visitor visit, void *data, errbuf *err);

/* Whether a walk would open a file of this name: it is not hidden, and --include wants it. */
bool corpus_wants_file(const corpus_options *options, const char *name);
/* The descriptor of a new, nameless file in $TMPDIR, or -1 with errno set. */
int corpus_open_scratch(void);

/* As corpus_visit(), with no look at the files beforehand. */
MUST_USE bool corpus_walk_documents(const char *path, const corpus_options *options, document_visitor visit, void *data,
                                    errbuf *err);

enum { CORPUS_MAX_FIELDS = 64 };

typedef struct {
    /* One for each field asked for, or NULL where the record has none; keep one with json_incref(). Numbers up to 2^53
     * are JSON reals, strings are valid UTF-8, and a cell of CSV is always a string. */
    json_t *const *values;
    const char *field_names; /* All that it has, for messages: "id, question, choices". */
    const char *file;        /* As a place: "mmlu.tar.xz/data/test/anatomy_test.csv". */
    const char *place;       /* "test.jsonl:14", or "test.parquet: row 14". */
} corpus_record;

/* fields ends with NULL. "choices.text" reaches into an object, and "messages.0" or "messages.-1" into a list. "0", "1"
 * and so on are the columns of a CSV file with no header, which is one whose first row names fewer than two of the
 * other fields. Text files in a folder or archive are passed over; a dataset with no records is an error. */
typedef bool (*corpus_record_visitor)(const corpus_record *record, void *data, errbuf *err);
MUST_USE bool corpus_walk_records(const char *path, const corpus_options *options, const char *const *fields,
                                  corpus_record_visitor visit, void *data, errbuf *err);
