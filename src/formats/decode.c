/* The table of weight formats, with each one's loop over blocks compiled for each instruction set. */
#include "formats/versions.h"

instruction_set format_best_isa(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return ISA_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return ISA_AVX2;
#endif
    return ISA_BASELINE;
}

#define DEFINE_DECODERS(name, gguf_type, block, n_weights, n_bytes)                                                    \
    DEFINE_VERSIONS(decode_##block, (const uint8_t *restrict in, size_t n_blocks, float *restrict out),                \
                    for (size_t b = 0; b < n_blocks; b++) block_##block(in + b * (n_bytes), out + b * (n_weights));)
FOR_EACH_BLOCK_FORMAT(DEFINE_DECODERS)

#define DECODABLE(name, gguf_type, block, n_weights, n_bytes)                                                          \
    {name, gguf_type, n_weights, n_bytes, {VERSIONS(decode_##block)}, BLOCK_##block},

static const weight_format formats[] = {
    FOR_EACH_BLOCK_FORMAT(DECODABLE)
    /* Masks, indices and packed bits, which are no weights as they stand. */
    {"BOOL", -1, 1, 1, {0}, BLOCK_NONE},
    {"U8", -1, 1, 1, {0}, BLOCK_NONE},
    {"U16", -1, 1, 2, {0}, BLOCK_NONE},
    {"U32", -1, 1, 4, {0}, BLOCK_NONE},
    {"U64", -1, 1, 8, {0}, BLOCK_NONE},
    {"I8", 24, 1, 1, {0}, BLOCK_NONE},
    {"I16", 25, 1, 2, {0}, BLOCK_NONE},
    {"I32", 26, 1, 4, {0}, BLOCK_NONE},
    {"I64", 27, 1, 8, {0}, BLOCK_NONE},
};

const weight_format *format_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

const weight_format *format_of_gguf_type(uint32_t type) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].gguf_type == (int64_t)type)
            return &formats[i];
    return NULL;
}
