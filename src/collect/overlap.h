/* How much of each gathered document some other text holds, in runs of 13 words. Only the gathered side is indexed, so
 * the other may be of any size. */
#pragma once

#include "collect/pile.h"

typedef struct overlap overlap;

/* Indexes the kept documents from that one on. Release with overlap_free(). */
overlap *overlap_new(pile *p, size_t first_document, errbuf *err);
void overlap_free(overlap *o);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(overlap, overlap_free)

/* text is valid UTF-8. */
void overlap_scan(overlap *o, const char *text, size_t size_bytes);
/* Drops the documents that have more than this share of their words in runs that were scanned. */
MUST_USE bool overlap_drop(overlap *o, int max_percent, fate why, errbuf *err);
