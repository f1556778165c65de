/* The table of weight formats, with each one's loop over blocks compiled for each instruction set. */
#include "formats/weight_format.h"

/* Defines NAME_baseline and its like, each with this body; VERSIONS(NAME) lists them. */
#ifdef __x86_64__
#define DEFINE_VERSIONS(name, parameters, body)                                                                        \
    static void name##_baseline parameters {                                                                           \
        body                                                                                                           \
    }                                                                                                                  \
    __attribute__((target("avx2"))) static void name##_avx2 parameters {                                               \
        body                                                                                                           \
    }                                                                                                                  \
    __attribute__((target("avx512f,avx512bw,avx512vl"))) static void name##_avx512 parameters {                        \
        body                                                                                                           \
    }
#define VERSIONS(name) name##_baseline, name##_avx2, name##_avx512
#else
#define DEFINE_VERSIONS(name, parameters, body)                                                                        \
    static void name##_baseline parameters {                                                                           \
        body                                                                                                           \
    }
#define VERSIONS(name) name##_baseline
#endif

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

#define STRIP_PARAMETERS                                                                                               \
    (const storage *restrict s, size_t first_row, size_t n_rows, size_t first_column, size_t n, float *restrict out,   \
     size_t stride)
typedef void strip_function STRIP_PARAMETERS;

/* GPTQ and AWQ keep neighbouring rows in one cache line and neighbouring columns far apart, so they are read downward,
 * this many columns at a time. */
enum { STRIP_COLUMNS = 32 };

/* A word of AWQ's serves eight rows. Copied side by side, a strip's words unpack as vectors. */
BLOCK_FUNCTION void unpack_awq(const storage *s, size_t first_row, size_t n_rows, size_t column, float *restrict out,
                               size_t stride) {
    const packing copied = {4, .runs_down = true, .is_interleaved = true, .word_stride = 1, .stream_stride = 1};
    uint32_t words[STRIP_COLUMNS];
    for (size_t row = first_row; row < first_row + n_rows; row++, out += stride) {
        if (row == first_row || row % 8 == 0)
            for (size_t i = 0; i < STRIP_COLUMNS; i++)
                words[i] =
                    (uint32_t)packing_bits(&s->codes, s->parts[STORAGE_VALUES].bytes, column + i, row / 8 * 8, 32);
        LANES (i, STRIP_COLUMNS)
            out[i] = (float)(int)packing_at(&copied, (const uint8_t *)words, row % 8, i);
    }
}

BLOCK_FUNCTION void unpack STRIP_PARAMETERS {
    size_t width = s->codes.word_stride == 1 && !s->codes.runs_down ? n : STRIP_COLUMNS;
    for (size_t done = 0; done < n; done += width)
        if (s->codes.is_interleaved && done + width <= n)
            unpack_awq(s, first_row, n_rows, first_column + done, out + done, stride);
        else
            for (size_t r = 0; r < n_rows; r++)
                storage_unpack(s, first_row + r, first_column + done, MIN(width, n - done), out + r * stride + done);
}

/* Where each column names its own group, a row's scales are better looked up once. */
enum { MAX_LISTED_GROUPS = 1024 };
BLOCK_FUNCTION void scale_by_list(const storage *s, size_t row, size_t first_column, size_t n, float *restrict values) {
    float scales[MAX_LISTED_GROUPS], zeros[MAX_LISTED_GROUPS];
    for (size_t group = 0; group < s->n_groups; group++) {
        scales[group] = storage_scale_at(s, storage_first_scale(s, row) + group * s->scale_group_stride);
        zeros[group] = storage_zero_at(s, row, group);
    }
    for (size_t i = 0; i < n; i++) {
        size_t group = storage_listed_group(s, first_column + i);
        values[i] = (values[i] - zeros[group]) * scales[group]; // NOLINT: packed.c checked that each is below n_groups.
    }
}

BLOCK_FUNCTION void scale STRIP_PARAMETERS {
    for (size_t r = 0; r < n_rows; r++)
        if (s->parts[STORAGE_GROUPS].bytes && s->n_groups <= MAX_LISTED_GROUPS)
            scale_by_list(s, first_row + r, first_column, n, out + r * stride);
        else
            storage_scale(s, first_row + r, first_column, n, out + r * stride);
}

DEFINE_VERSIONS(unpack, STRIP_PARAMETERS, unpack(s, first_row, n_rows, first_column, n, out, stride);)
DEFINE_VERSIONS(scale, STRIP_PARAMETERS, scale(s, first_row, n_rows, first_column, n, out, stride);)

void format_unpack STRIP_PARAMETERS {
    static strip_function *const versions[] = {VERSIONS(unpack)};
    versions[format_best_isa()](s, first_row, n_rows, first_column, n, out, stride);
}

void format_scale STRIP_PARAMETERS {
    static strip_function *const versions[] = {VERSIONS(scale)};
    versions[format_best_isa()](s, first_row, n_rows, first_column, n, out, stride);
}
