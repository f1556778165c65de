/* Vocabularies that are a text file with a token on each line: tiktoken's, and that of RWKV's World tokenizer. */
#pragma once

#include "tokenizer/pipeline.h"

/* Each judges by the first line. */
bool token_list_is_tiktoken(byte_span file);
bool token_list_is_world(byte_span file);

/* The file does not say how text is split: class_name, the tokenizer_class beside it, does. */
MUST_USE bool token_list_read_tiktoken(tokenizer *t, byte_span file, const char *class_name, errbuf *err);
MUST_USE bool token_list_read_world(tokenizer *t, byte_span file, errbuf *err);

/* The parts of those that a GGUF needs too. A World token is the inside of a Python literal, of bytes or of text. */
MUST_USE bool token_list_set_world(vocabulary *v, int64_t id, byte_span literal, bool is_bytes, errbuf *err);
MUST_USE bool token_list_finish_world(tokenizer *t, errbuf *err);
void token_list_merge_by_id(vocabulary *v);
