/* Finds the model that a LoRA adapter was trained on. */
#pragma once

#include "backend/scored_model.h"
#include "hub/locate.h"

/* Sets *base to the located base if `path`, from locate_model(), is an adapter, and else to NULL. Each base is sought
 * once in a process, and its path lasts as long. Safe on any thread. */
MUST_USE bool adapter_base_locate(const char *path, const scored_model_options *options, locate_need need,
                                  const char **base, errbuf *err);
/* Likewise, for all that scoring needs of it. */
MUST_USE bool adapter_base_locate_weights(const char *path, const scored_model_options *options, const char **base,
                                          errbuf *err);
/* The tokenizer that the adapter was saved with, or else its base's. Without a base, that at path. */
tokenizer *adapter_base_open_tokenizer(const char *path, const char *base, errbuf *err);
