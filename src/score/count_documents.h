/* The first pass over a dataset, which counts each document's bytes, characters and words. */
#pragma once

#include "corpus/corpus.h"
#include "store/document_list.h"

/* Release with document_list_free(). */
document_list *count_documents(corpus *source, bool uses_stated_counts, errbuf *err);
