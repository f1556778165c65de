/* tokenizer.json's normalizers and pre-tokenizers, as steps. */
#pragma once

#include "base/json.h"
#include "tokenizer/pipeline.h"

/* Refuses by name what it does not know. */
MUST_USE bool json_steps_add(tokenizer *t, const json_t *file, errbuf *err);
