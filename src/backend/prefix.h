/* The tokens that a protocol puts before a chunk or a document. */
#pragma once

#include "rows/protocol.h"
#include "tokenizer/tokenizer.h"

/* Appends int32_t ids. asked is what --prefix says, or NULL. */
MUST_USE bool prefix_choose(const tokenizer *t, const protocol *p, const char *asked, GArray *ids, errbuf *err);
/* As --prefix would take it; interned. NULL if there are no ids. */
const char *prefix_describe(const tokenizer *t, const GArray *ids);
