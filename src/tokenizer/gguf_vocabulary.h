/* Fills a tokenizer from the vocabulary inside a GGUF file. */
#pragma once

#include "formats/gguf.h"
#include "tokenizer/pipeline.h"

MUST_USE bool gguf_vocabulary_read(tokenizer *t, const gguf *g, errbuf *err);
