/* The files beside a Hugging Face vocabulary: tokenizer_config.json, special_tokens_map.json, added_tokens.json and
 * config.json. */
#pragma once

#include "base/json.h"
#include "tokenizer/pipeline.h"

typedef struct {
    json_t *keys;         /* tokenizer_config.json, with special_tokens_map.json merged in. */
    json_t *older_tokens; /* added_tokens.json, unless the keys supersede it. */
    json_t *model_config;
    bool has_template_file;
} tokenizer_settings;

/* Fills a zeroed s. Any file may be absent. Release with settings_clear(), after a failure too. */
MUST_USE bool settings_read(tokenizer_settings *s, const char *folder, const char *model_folder, errbuf *err);
void settings_clear(tokenizer_settings *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tokenizer_settings, settings_clear)

const char *settings_class(const tokenizer_settings *s); /* "" if none is named. */
/* After the vocabulary and its steps. */
MUST_USE bool settings_apply(tokenizer *t, const tokenizer_settings *s, errbuf *err);
