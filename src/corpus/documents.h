/* Turns files into the documents that the options select, and counts what it leaves out. */
#pragma once

#include "corpus/fields.h"
#include "corpus/files.h"
#include "corpus/sample.h"

typedef struct {
    uint64_t n_records; /* Text files count as one each. */
    uint64_t n_documents, n_empty, n_outside_dates;
    size_t n_bytes_of_cut;            /* Of the one document that --max-bytes cut short, or 0. */
    uint64_t n_without_field, n_html; /* Among the text files. */
} document_counts;

typedef struct {
    const corpus_options *options;
    period dates;         /* Of --since and --until. */
    const sample *sample; /* NULL keeps all. */
    bool tells_origin;    /* Gives each document its date and id. */
    document_visitor visit;
    void *data;
    errbuf *err;

    document_counts counts;
    uint64_t doubtful_record; /* The first of a file that may have been meant as text, or 0. */
    document_fields fields;
    GString *joined;
} document_reader;

/* Completes a reader whose first members are set. */
void document_reader_start(document_reader *r);
void document_reader_clear(document_reader *r);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(document_reader, document_reader_clear)
/* A visitor for a files_walk, whose data is the reader. */
MUST_USE bool document_reader_read(found_file *file, void *reader);
/* After the walk: fails if there were no documents, and otherwise may note what was left out. */
MUST_USE bool document_reader_finish(const document_reader *r, const files_walk *walk, const char *place,
                                     bool gives_notes);
