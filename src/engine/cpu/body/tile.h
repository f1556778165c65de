/* The tile product, written once for float32, int16 and int8.
 *
 * A packed row is n_words words, its scale, and its excess; a panel is [n_words + 2, PANEL_COLUMNS] likewise. The
 * excess is what a shortcut in the integer sum adds to the true product, and is taken off at the start. */
#pragma once

#include "engine/cpu/body/vector.h"

typedef enum { FLOAT32 = 1, INT16 = 2, INT8 = 4 } word_kind; /* Values in a word. */

/* Winograd's inner product (1968): a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1, exact in integers. It trades
 * one multiplication for two additions, which pays where adders outnumber multipliers. A set names the rows of a tile
 * that use it, so as to keep both kinds of unit busy. */
#ifndef WINOGRAD_ROWS
#define WINOGRAD_ROWS 0
#endif

INLINE bool uses_winograd(word_kind kind, size_t row) {
    return kind == INT16 && (WINOGRAD_ROWS >> row & 1);
}

INLINE words splat_word(word value) {
    return value + (words){0};
}

INLINE words add_products(word_kind kind, words sums, words a, words b) {
#ifdef HAS_INT16
    if (kind == INT16)
        return dot_int16(sums, a, b);
#endif
#ifdef HAS_INT8
    if (kind == INT8)
        return dot_int8(sums, a, b);
#endif
    (void)kind;
    return (words)fused((floats)a, (floats)b, (floats)sums);
}

INLINE words add_halves(words a, words b) {
    return (words)((halves)a + (halves)b);
}

INLINE void add_word(word_kind kind, words sums[TILE_ROWS][PANEL_VECTORS], const word *const rows[TILE_ROWS],
                     size_t index, const word *panel) {
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++) {
        words a = splat_word(rows[i][index]);
        UNROLLED
        for (size_t j = 0; j < PANEL_VECTORS; j++) {
            sums[i][j] = add_products(kind, sums[i][j], a, (words)load(panel + j * LANES));
        }
    }
}

INLINE void add_word_pair(words sums[TILE_ROWS][PANEL_VECTORS], const word *const rows[TILE_ROWS], size_t index,
                          const word *panel) {
    words b0[PANEL_VECTORS], b1[PANEL_VECTORS];
    UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++) {
        b0[j] = (words)load(panel + j * LANES);
        b1[j] = (words)load(panel + PANEL_COLUMNS + j * LANES);
    }
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++) {
        words a0 = splat_word(rows[i][index]), a1 = splat_word(rows[i][index + 1]);
        UNROLLED
        for (size_t j = 0; j < PANEL_VECTORS; j++) {
            if (uses_winograd(INT16, i))
                sums[i][j] = add_products(INT16, sums[i][j], add_halves(a0, b1[j]), add_halves(a1, b0[j]));
            else
                sums[i][j] = add_products(INT16, add_products(INT16, sums[i][j], a0, b0[j]), a1, b1[j]);
        }
    }
}

INLINE void add_step(word_kind kind, words sums[TILE_ROWS][PANEL_VECTORS], const word *const rows[TILE_ROWS],
                     size_t index, const word *panel) {
    UNROLLED
    for (size_t i = 0; i < WORDS_PER_STEP; i++) {
        if (kind != INT16 || WINOGRAD_ROWS == 0)
            add_word(kind, sums, rows, index + i, panel + i * PANEL_COLUMNS);
        else if (i % 2 == 0)
            add_word_pair(sums, rows, index + i, panel + i * PANEL_COLUMNS);
    }
}

INLINE void multiply_tile(word_kind kind, const tile_product *t) {
    size_t n_words = t->n_words, index = 0;
    const word *panel = t->panel, *column_excess = panel + (n_words + 1) * PANEL_COLUMNS, *rows[TILE_ROWS];
    words sums[TILE_ROWS][PANEL_VECTORS];
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++) {
        rows[i] = t->rows + i * t->row_stride;
        UNROLLED
        for (size_t j = 0; j < PANEL_VECTORS; j++) {
            sums[i][j] = (words){0};
            if (kind == INT8 || uses_winograd(kind, i))
                sums[i][j] -= (words)load(column_excess + j * LANES);
            if (uses_winograd(kind, i))
                sums[i][j] -= rows[i][n_words + 1];
        }
    }

    const char *ahead[] = {t->ahead[0], t->ahead[1]};
    for (; index + WORDS_PER_STEP <= n_words; index += WORDS_PER_STEP, panel += WORDS_PER_STEP * PANEL_COLUMNS) {
        /* Hides the index, or GCC keeps an address for every word of a step and runs out of registers. */
        __asm__("" : "+r"(index));
        add_step(kind, sums, rows, index, panel);
        UNROLLED
        for (size_t i = 0; i < 2; i++) {
            __builtin_prefetch(ahead[i], 0, 2);
            ahead[i] += t->ahead_step_bytes[i];
        }
    }
    for (; kind == FLOAT32 && index < n_words; index++, panel += PANEL_COLUMNS)
        add_word(kind, sums, rows, index, panel);

    float *out = t->out;
    size_t out_stride = t->out_stride;
    bool accumulate = t->accumulate;
    floats column_scales[PANEL_VECTORS];
    UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++) {
        column_scales[j] = kind == FLOAT32 ? splat(1) : load(panel + j * LANES);
    }
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++, out += out_stride) {
        floats row_scale = kind == FLOAT32 ? splat(1) : (floats)splat_word(rows[i][n_words]);
        UNROLLED
        for (size_t j = 0; j < PANEL_VECTORS; j++) {
            floats sum = kind == FLOAT32 ? (floats)sums[i][j] : __builtin_convertvector((ints)sums[i][j], floats);
            sum *= column_scales[j];
            store(out + j * LANES, accumulate ? (floats)fused(sum, row_scale, load(out + j * LANES)) : sum * row_scale);
        }
    }
}
