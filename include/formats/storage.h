/* A tensor as ranges of bytes and a few numbers, and the arithmetic that makes its values. A GPU kernel can include
 * this as it can blocks.h: copy each part to the card, point a copy of the struct at them, and pass it by value.
 *
 * A run of a row is decoded in two steps:
 *   1. storage_unpack() if codes.n_bits is set; else the decoder of parts[STORAGE_VALUES].format, whose blocks lie in
 *      the order of the rows and never cross one
 *   2. storage_scale(), if parts[STORAGE_SCALES] is there */
#pragma once

#include <stdbool.h>

#include "formats/codebooks.h"

/* X(name, GGUF's type number or -1, block decoder, values in a block, bytes in a block) */
#define FOR_EACH_NUMBER_FORMAT(X)                                                                                      \
    X("F64", 28, f64, 1, 8)                                                                                            \
    X("F32", 0, f32, 1, 4)                                                                                             \
    X("F16", 1, f16, 1, 2)                                                                                             \
    X("BF16", 30, bf16, 1, 2)                                                                                          \
    X("F8_E4M3", -1, e4m3, 1, 1)                                                                                       \
    X("F8_E5M2", -1, e5m2, 1, 1)                                                                                       \
    X("F8_E8M0", -1, e8m0, 1, 1)                                                                                       \
    X("INT8", -1, int8, 1, 1)
#define FOR_EACH_BLOCK_FORMAT(X)                                                                                       \
    FOR_EACH_NUMBER_FORMAT(X)                                                                                          \
    X("FP4", -1, e2m1, 2, 1)                                                                                           \
    X("NF4", -1, nf4, 2, 1)                                                                                            \
    X("Q4_0", 2, q4_0, 32, 18)                                                                                         \
    X("Q4_1", 3, q4_1, 32, 20)                                                                                         \
    X("Q5_0", 6, q5_0, 32, 22)                                                                                         \
    X("Q5_1", 7, q5_1, 32, 24)                                                                                         \
    X("Q8_0", 8, q8_0, 32, 34)                                                                                         \
    X("Q2_K", 10, q2_k, 256, 84)                                                                                       \
    X("Q3_K", 11, q3_k, 256, 110)                                                                                      \
    X("Q4_K", 12, q4_k, 256, 144)                                                                                      \
    X("Q5_K", 13, q5_k, 256, 176)                                                                                      \
    X("Q6_K", 14, q6_k, 256, 210)                                                                                      \
    X("IQ1_S", 19, iq1_s, 256, 50)                                                                                     \
    X("IQ1_M", 29, iq1_m, 256, 56)                                                                                     \
    X("IQ2_XXS", 16, iq2_xxs, 256, 66)                                                                                 \
    X("IQ2_XS", 17, iq2_xs, 256, 74)                                                                                   \
    X("IQ2_S", 22, iq2_s, 256, 82)                                                                                     \
    X("IQ3_XXS", 18, iq3_xxs, 256, 98)                                                                                 \
    X("IQ3_S", 21, iq3_s, 256, 110)                                                                                    \
    X("IQ4_NL", 20, iq4_nl, 32, 18)                                                                                    \
    X("IQ4_XS", 23, iq4_xs, 256, 136)                                                                                  \
    X("TQ1_0", 34, tq1_0, 256, 54)                                                                                     \
    X("TQ2_0", 35, tq2_0, 256, 66)                                                                                     \
    X("MXFP4", 39, mxfp4, 32, 17)                                                                                      \
    X("NVFP4", 40, nvfp4, 64, 36)                                                                                      \
    X("Q1_0", 41, q1_0, 128, 18)                                                                                       \
    X("Q2_0", 42, q2_0, 64, 18)                                                                                        \
    X("PQ2_0", 142, pq2_0, 128, 34)

#define BLOCK_ENUMERATOR(name, gguf_type, block, n_values, n_bytes) BLOCK_##block,
typedef enum { BLOCK_NONE, FOR_EACH_BLOCK_FORMAT(BLOCK_ENUMERATOR) } block_format;
enum { STORAGE_MAX_BLOCK_VALUES = 256 };

/* value = (stored - zero) * scale, where scale = (stored scale, or its entry in the codebook) * outer scale + offset */
typedef enum {
    STORAGE_VALUES,
    STORAGE_SCALES,
    STORAGE_OUTER_SCALES, /* NVFP4's, and NF4's after double quantization */
    STORAGE_CODEBOOK,     /* For scales that are bytes. */
    STORAGE_ZEROS,
    STORAGE_GROUPS, /* The group of each column, in 32 bits, where GPTQ has reordered them. */
    STORAGE_N_PARTS,
} storage_role;

typedef struct {
    const uint8_t *bytes; /* NULL if there is no such part. It may be any address. */
    size_t size_bytes;
    block_format format;
} storage_part;

/* A matrix of unsigned integers, of which each row is a stream of bits in 32-bit words, the lowest bit first. */
typedef struct {
    uint32_t n_bits;
    bool runs_down;                     /* Each column is, instead. */
    bool is_interleaved;                /* A word holds its integers in AWQ's order: 0, 2, 4, 6, 1, 3, 5, 7. */
    size_t word_stride, stream_stride;  /* In words. */
    uint32_t word_increment, increment; /* GPTQ's first format needs 1 added, to the whole word or to each integer. */
} packing;

typedef struct storage {
    storage_part parts[STORAGE_N_PARTS];
    size_t n_columns;
    packing codes, zeros; /* The zeros have a column for each group. Without them, zero is the middle code. */

    /* A scale serves a group of block_columns values in each of block_rows rows, and never two matrices of a stack. If
     * block_rows is 0, groups run on from one row into the next. */
    size_t block_rows, block_columns, matrix_rows;
    size_t n_groups; /* In a row of packed integers. */
    size_t scale_row_stride, scale_group_stride;
    size_t outer_run; /* So many scales share an outer scale. */
    bool outer_divides;
    float scale_offset;
} storage;

/* At least n_bits of a stream, from the integer at that place on. They must lie within two words. */
BLOCK_FUNCTION uint64_t packing_bits(const packing *p, const uint8_t *words, size_t stream, size_t place,
                                     uint32_t n_bits) {
    size_t bit = place * p->n_bits;
    const uint8_t *word = words + 4 * (stream * p->stream_stride + bit / 32 * p->word_stride);
    uint64_t next = bit % 32 + n_bits > 32 ? load_u32(word + 4 * p->word_stride) : 0;
    return (next << 32 | (load_u32(word) + p->word_increment)) >> bit % 32;
}

BLOCK_FUNCTION uint32_t packing_at(const packing *p, const uint8_t *words, size_t row, size_t column) {
    size_t place = p->runs_down ? row : column;
    if (p->is_interleaved)
        place = place - place % 8 + place % 8 / 2 + place % 2 * 4;
    uint32_t bits = (uint32_t)packing_bits(p, words, p->runs_down ? column : row, place, p->n_bits);
    return (bits + p->increment) & ((1u << p->n_bits) - 1);
}

BLOCK_FUNCTION void storage_unpack(const storage *s, size_t row, size_t column, size_t n, float *__restrict out) {
    const packing p = s->codes;
    const uint8_t *words = s->parts[STORAGE_VALUES].bytes;
    size_t done = 0;
    /* Eight at a time, where they lie within two words. */
    for (; done + 8 <= n && !p.runs_down && column % 8 == 0 && p.n_bits != 7; done += 8) {
        uint64_t bits = packing_bits(&p, words, row, column + done, 8 * p.n_bits);
        uint32_t low = (uint32_t)bits, high = (uint32_t)(bits >> 4 * p.n_bits);
        LANES (i, 8)
            out[done + i] = (float)(int)((i < 4 ? low : high) >> (i & 3) * p.n_bits & ((1u << p.n_bits) - 1));
    }
    for (; done < n; done++)
        out[done] = (float)(int)packing_at(&p, words, row, column + done);
}

/* Of a part in one of FOR_EACH_NUMBER_FORMAT. */
BLOCK_FUNCTION float storage_number_at(const storage_part *part, size_t index) {
    float value = 0;
#define DECODE_NUMBER(name, gguf_type, block, n_values, n_bytes)                                                       \
    case BLOCK_##block: block_##block(part->bytes + index * (n_bytes), &value); break;
    switch (part->format) {
        FOR_EACH_NUMBER_FORMAT(DECODE_NUMBER)
    default: break;
    }
#undef DECODE_NUMBER
    return value;
}

BLOCK_FUNCTION float storage_scale_at(const storage *s, size_t index) {
    const storage_part *scales = &s->parts[STORAGE_SCALES], *codebook = &s->parts[STORAGE_CODEBOOK];
    float scale =
        storage_number_at(codebook->bytes ? codebook : scales, codebook->bytes ? scales->bytes[index] : index);
    if (!s->outer_run)
        return scale;
    float outer = storage_number_at(&s->parts[STORAGE_OUTER_SCALES], index < s->outer_run ? 0 : index / s->outer_run);
    return s->outer_divides ? scale / outer : scale * outer + s->scale_offset;
}

BLOCK_FUNCTION float storage_zero_at(const storage *s, size_t row, size_t group) {
    const uint8_t *zeros = s->parts[STORAGE_ZEROS].bytes;
    return (float)(int)(zeros ? packing_at(&s->zeros, zeros, row, group) : 1u << s->codes.n_bits >> 1);
}

BLOCK_FUNCTION size_t storage_first_scale(const storage *s, size_t row) {
    if (s->block_rows > 1)
        row = row / s->matrix_rows * ((s->matrix_rows - 1) / s->block_rows + 1) + row % s->matrix_rows / s->block_rows;
    return row * s->scale_row_stride;
}

BLOCK_FUNCTION size_t storage_listed_group(const storage *s, size_t column) {
    return load_u32(s->parts[STORAGE_GROUPS].bytes + 4 * column);
}

/* Turns n stored values of a row, from any column, into weights. */
BLOCK_FUNCTION void storage_scale(const storage *s, size_t row, size_t column, size_t n, float *__restrict values) {
    size_t first_scale = storage_first_scale(s, row), place = s->block_rows ? column : row * s->n_columns + column;
    size_t run = place / s->block_columns, length = s->block_columns - place % s->block_columns;
    for (; n; run++, length = s->block_columns) {
        size_t group = s->parts[STORAGE_GROUPS].bytes ? storage_listed_group(s, run) : run;
        float scale = storage_scale_at(s, first_scale + group * s->scale_group_stride);
        float zero = storage_zero_at(s, row, group);
        length = length < n ? length : n;
        n -= length;
        /* Runs are as short as 16, so a loop of that fixed length does most of the work. */
        for (; length >= 16; length -= 16, values += 16)
            LANES (i, 16)
                values[i] = (values[i] - zero) * scale;
        for (; length; length--, values++)
            *values = (*values - zero) * scale;
    }
}
