/* Finds a model's files on this machine, downloading them first when the name is a Hub name. */
#pragma once

#include "base/json.h"

typedef enum {
    LOCATE_TOKENIZER,     /* And config.json. Of a GGUF it is the whole file, or the first part of a split one. */
    LOCATE_WEIGHTS,       /* And the tokenizer. */
    LOCATE_WEIGHTS_ALONE, /* For a model that is given another's tokenizer. */
} locate_need;

/* Fails if a repository's config.json shows that its weights would be of no use. */
typedef bool locate_check(const json_t *config, errbuf *err);

/* name is a path, FOLDER:QUANT, owner/name[@revision][:QUANT], ollama:NAME:TAG or lmstudio:PUBLISHER/MODEL[:QUANT]; an
 * existing path wins. Returns the folder or GGUF file for tokenizer_open() and, under LOCATE_WEIGHTS, for
 * checkpoint_open(). What cannot be scored is refused before its weights are downloaded, as is what fails check,
 * which may be NULL. Release with g_free(). */
char *locate_model(const char *name, locate_need need, locate_check *check, errbuf *err);
