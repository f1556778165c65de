/* What a model's settings say about its quantization. */
#pragma once

#include "base/json.h"

#define QUANTIZATION_MLX_MESSAGE "MLX weights, which only Apple's MLX runs; name the original model or a GGUF of it"

/* Refuses by name a quantization that config.json states and that cannot be read. */
MUST_USE bool quantization_check(const json_t *config, errbuf *err);
/* Likewise, for GGUF metadata. */
MUST_USE bool quantization_check_gguf(const json_t *metadata, errbuf *err);

bool quantization_is_stated(const json_t *config);
/* The size of FP8's blocks; 0 if config.json does not state it. */
MUST_USE bool quantization_block_size(const json_t *config, size_t *n_rows, size_t *n_columns, errbuf *err);
