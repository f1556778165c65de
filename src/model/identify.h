/* Which family a checkpoint belongs to, or what else it is. */
#pragma once

#include "model/loader.h"

/* Fails and returns NULL unless it is a causal language model of a known family. */
const family *identify_family(loader *l, const json_t *config);
/* The part of config.json that describes the text model. */
const json_t *identify_text_config(const json_t *config);
