/* The ways in which weights are stored. */
#pragma once

#include "formats/storage.h"
#include "formats/tensor.h"

/* Each decoder is compiled once for each of these, from one source. All give the same bits. */
typedef enum {
    ISA_BASELINE,
#ifdef __x86_64__
    ISA_AVX2,
    ISA_AVX512,
#endif
    N_ISAS
} instruction_set;

typedef void block_decoder(const uint8_t *restrict blocks, size_t n_blocks, float *restrict out);

struct weight_format {
    const char *name;
    int gguf_type;                     /* -1 if GGUF lacks it. */
    size_t block_weights, block_bytes; /* block_bytes is 0 if it is unknown. */
    block_decoder *decode[N_ISAS];     /* NULL if it cannot be decoded. */
    block_format block;
};

const weight_format *format_of_gguf_type(uint32_t type); /* NULL if there is no such format. */

instruction_set format_best_isa(void); /* This CPU runs it, and all before it. */
