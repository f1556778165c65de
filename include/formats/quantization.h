/* What a model's settings say about its quantization. */
#pragma once

#include "base/json.h"

#define QUANTIZATION_MLX_MESSAGE "MLX weights, which only Apple's MLX runs; name the original model or a GGUF of it"

/* Refuses by name a quantization that config.json states and that cannot be read. */
MUST_USE bool quantization_check(const json_t *config, errbuf *err);
/* Likewise, for GGUF metadata. */
MUST_USE bool quantization_check_gguf(const json_t *metadata, errbuf *err);

/* What X.qweight is. */
typedef enum { QWEIGHT_UNSTATED, QWEIGHT_GPTQ, QWEIGHT_GPTQ_V2, QWEIGHT_AWQ } qweight_layout;

/* What the tensors' names and shapes do not tell. */
typedef struct {
    bool is_stated;
    size_t block_rows, block_columns; /* That share a scale; 0 if they are not stated. */
    size_t group_size;                /* Likewise, for the columns of one row. */
    qweight_layout qweight;
} quantization_settings;

MUST_USE bool quantization_read(const json_t *config, quantization_settings *out, errbuf *err);
