/* SentencePiece's precompiled normalizer: a double-array trie from UTF-8 sequences to their replacements. */
#pragma once

#include "tokenizer/tokenizer.h"
#include "tokenizer/vocabulary.h"

MUST_USE bool character_map_check(byte_span map, errbuf *err);
/* SentencePiece replaces the longest sequence each time. Hugging Face's tokenizers go by grapheme, and take the
 * shortest. Appends the result, and stops once out is larger than max_bytes. */
void character_map_apply(byte_span map, bool is_by_grapheme, byte_span text, size_t max_bytes, GString *out,
                         tokenizer_losses *losses);
