/* An append-only file of JSON Lines that opens with a version, and that a kill may cut short at any byte. Each later
 * line ends with a check of itself. */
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
/* Ends the object that begins at start and still lacks its closing brace. */
void journal_end_line(GString *lines, size_t start);

/* kernels is the first line's, interned, or NULL. Returns false if the line makes no sense. */
typedef bool (*line_visitor)(const char *line, size_t size_bytes, const char *kernels, void *data);
/* Visits the whole lines after the first. A torn last line is passed over, and damaged lines with a warning. */
MUST_USE bool journal_read(const char *path, line_visitor visit, void *data, errbuf *err);
/* The paths of a folder's journals, in order; a folder that does not exist holds none. NULL on failure. */
GPtrArray *journal_list_folder(const char *folder, errbuf *err);

/* Each is zero unless the key has a digest in hexadecimal, or a whole number above zero. object may be NULL. */
digest journal_digest_at(const json_t *object, const char *key);
uint64_t journal_count_at(const json_t *object, const char *key);
