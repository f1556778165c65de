/* What a dataset holds, without its text: each document's digest, size and group, in 28 to 32 bytes. */
#pragma once

#include "base/digest.h"
#include "base/error.h"

/* A stated size is the user's word: this bound keeps it exact in a double, and far from overflow in a sum. */
#define MAX_STATED_COUNT (INT64_C(1) << 40)

typedef struct {
    const char *name; /* Interned; NULL for the whole dataset. */
    uint64_t n_documents, n_bytes, n_characters, n_words;
    digest text_digest;
} document_group;

typedef struct {
    GArray *digests;       /* digest, per document. */
    GArray *bytes;         /* double, per document. */
    GArray *group_indices; /* uint32_t, per document; empty when there are no groups. */
    GArray *groups;        /* document_group; the first is the whole dataset. */
    GArray *by_digest;     /* uint32_t: filled when it is first needed. */
} document_list;

/* An empty list, whose first group must be the whole dataset. Release with document_list_free(). */
document_list *document_list_new(void);
void document_list_add_group(document_list *list, const char *name, uint64_t n_characters, uint64_t n_words);
/* The index of the group, which is added if it is new; 0 for NULL. The caller keeps a table by string for it. */
uint32_t document_list_enter_group(document_list *list, GHashTable *indices, const char *name);
/* one holds a single document's counts. group_index is 0 when there are no groups. */
void document_list_add(document_list *list, const document_group *one, uint32_t group_index);
void document_list_free(document_list *list); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(document_list, document_list_free)

const document_group *document_list_group(const document_list *list, size_t index);
static inline const document_group *document_list_whole(const document_list *list) {
    return document_list_group(list, 0);
}
size_t document_list_group_of(const document_list *list, size_t document_index); /* 0 when there are no groups. */

/* The documents' indices, in the order of their digests: copies of a text are neighbours. */
const uint32_t *document_list_by_digest(document_list *list);
/* How many documents repeat an earlier one. */
size_t document_list_n_copies(document_list *list);
/* The indices of the *n documents that have this text. */
const uint32_t *document_list_find(document_list *list, digest text, size_t *n);

/* A digest of all that the document list holds. */
digest document_list_id(const document_list *list);
/* Replaces the file whole or not at all. */
MUST_USE bool document_list_save(const document_list *list, const char *path, errbuf *err);
/* Fails unless the file holds the document list with this id. */
document_list *document_list_load(const char *path, digest id, errbuf *err);
