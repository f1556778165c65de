/* A text's way through the steps of a tokenizer: tokenizer_encode(), and its first half. */
#pragma once

#include "tokenizer/pipeline.h"

/* Appends what the normalizers make of text. */
MUST_USE bool passage_normalize(const tokenizer *t, byte_span text, GString *out, errbuf *err);
