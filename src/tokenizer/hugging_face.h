/* Fills a tokenizer from tokenizer.json. */
#pragma once

#include "base/json.h"
#include "tokenizer/pipeline.h"

/* file is the content of tokenizer.json. */
MUST_USE bool hugging_face_read_tokenizer(tokenizer *t, byte_span file, errbuf *err);
/* spec is an added token as that file and tokenizer_config.json write it. It may get another id than it states. */
MUST_USE bool hugging_face_add_token(tokenizer *t, const json_t *spec, int32_t stated_id, errbuf *err);
int32_t hugging_face_id(const json_t *value); /* -1 for anything but an id. */
/* Whether a tokenizer_class is transformers' own, which adds no rules of a particular model. */
bool hugging_face_is_generic_class(const char *name);
