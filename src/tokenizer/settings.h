/* The files beside a Hugging Face vocabulary: tokenizer_config.json, special_tokens_map.json, added_tokens.json and
 * config.json. */
#pragma once

#include "base/json.h"
#include "tokenizer/pipeline.h"

/* Returns tokenizer_config.json, with what the others add to it. Any may be absent. Release with json_decref(). */
json_t *settings_read(const char *folder, const char *model_folder, errbuf *err);
/* After the vocabulary and its steps. */
MUST_USE bool settings_apply(tokenizer *t, json_t *settings, errbuf *err);
