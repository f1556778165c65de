/* An append-only file of JSON Lines that opens with a version, and that a kill may cut short at any byte. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

typedef struct journal journal;

/* The file and its folder are made at the first append. kernels, which may be NULL, goes into the first line. */
journal *journal_new(const char *path, const char *kernels);
void journal_free(journal *j); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(journal, journal_free)

/* The lines have left the process when this returns. */
MUST_USE bool journal_append(journal *j, const GString *lines, errbuf *err);
/* Waits until they are on the disk: a network file system may report a full disk only then. */
MUST_USE bool journal_sync(journal *j, errbuf *err);

/* Each adds one line. The second takes over object. */
void journal_format_header(GString *lines, const char *kernels);
void journal_format_object(GString *lines, json_t *object);

/* kernels is the first line's, interned, or NULL. Returns false if the line makes no sense. */
typedef bool (*line_visitor)(const char *line, size_t size_bytes, const char *kernels, void *data);
/* Visits the whole lines after the first. A torn last line is passed over, and damaged lines with a warning. */
MUST_USE bool journal_read(const char *path, line_visitor visit, void *data, errbuf *err);
/* Likewise for each journal in a folder, in the order of their names. A folder that does not exist holds none. */
MUST_USE bool journal_read_folder(const char *folder, line_visitor visit, void *data, errbuf *err);

/* Each is false unless value is a digest in hexadecimal, or a whole number that is not negative. Both accept NULL. */
bool journal_to_digest(const json_t *value, digest *d);
bool journal_to_count(const json_t *value, uint64_t *count);
