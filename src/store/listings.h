/* The latest list of documents of each dataset. */
#pragma once

#include "store/store.h"

typedef struct listings listings;

/* tasks are in the order in which their runs started, and are copied as need be. Release with listings_free(). */
listings *listings_new(const char *const *folders, const GArray *tasks);
void listings_free(listings *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(listings, listings_free)

typedef struct {
    size_t rank; /* Of the dataset, by first appearance. */
    digest text, id;
    document_list *documents; /* NULL if only an older text was listed under this protocol. */
} listing;

/* That of the task's dataset, selection and protocol, or NULL if it cannot be read. */
const listing *listings_find(listings *all, const planned_task *t, errbuf *err);
