/* Fills a tokenizer from tokenizer.json and the settings beside it. */
#pragma once

#include "base/json.h"
#include "tokenizer/pipeline.h"

/* file is the content of tokenizer.json. */
MUST_USE bool hugging_face_read_tokenizer(tokenizer *t, byte_span file, errbuf *err);
/* Then, from whichever of them the folder has: tokenizer_config.json, special_tokens_map.json and config.json. */
MUST_USE bool hugging_face_read_settings(tokenizer *t, const char *folder, errbuf *err);
