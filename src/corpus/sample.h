/* The documents with the lowest digests that fit in a number of bytes. The choice does not depend on their order, and a
 * larger sample holds every smaller one. */
#pragma once

#include "corpus/corpus.h"

typedef struct sample sample;

sample *sample_new(uint64_t max_bytes);
/* ordinal numbers the records of a pass. The lowest digest is kept even if its document alone is too large. */
void sample_offer(sample *s, const document *doc, uint64_t ordinal);
bool sample_has(const sample *s, uint64_t ordinal);
void sample_free(sample *s); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sample, sample_free)
