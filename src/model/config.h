/* Turns config.json or GGUF metadata, and the family's defaults, into one set of settings. */
#pragma once

#include "model/loader.h"

/* Fills l->settings and l->spellings. A key that the family does not have is left out, as transformers leaves it. */
void config_read(loader *l);
/* Makes that layer the current one. */
void config_enter_layer(loader *l, size_t index);
/* Every setting of the family, with its default. Release with json_decref(). */
json_t *config_defaults(const family *f);
json_t *config_keys(const family *f); /* See family.keys. Likewise. */
/* Sets members that are written as JSON, without the braces. */
void config_add(json_t *object, const char *members);
