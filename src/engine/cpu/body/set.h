/* Compiles the kernel body with the including set's operations (see types.h), and defines kernels_<SET_NAME>. */
#pragma once

#include "engine/cpu/body/mixers.h"
#include "engine/cpu/body/quantize.h"

_Static_assert(TILE_ROWS <= MAX_TILE_ROWS && (size_t)PANEL_COLUMNS <= MAX_PANEL_COLUMNS, "buffers are sized by these");

static void multiply_float32(const tile_product *tile) {
    multiply_tile(FLOAT32, tile);
}

static void pack_row_float32(word *row, const float *values, size_t n_values) {
    memcpy(row, values, n_values * sizeof *values);
}

static void pack_panel_float32(word *panel, const float *values, size_t n_values) {
    pack_row_float32(panel, values, n_values * PANEL_COLUMNS);
}

static void pack_weights_float32(word *panel, const float *weights, size_t n_values,
                                 G_GNUC_UNUSED const running_softmax *softmax) {
    pack_panel_float32(panel, weights, n_values);
}

static const arithmetic float32 = {FLOAT32,
                                   1,
                                   0,
                                   NULL,
                                   pack_row_float32,
                                   pack_panel_float32,
                                   multiply_float32,
                                   pack_row_float32,
                                   pack_weights_float32};

#ifdef HAS_INT16
static void multiply_int16(const tile_product *tile) {
    multiply_tile(INT16, tile);
}

static void pack_row_int16(word *row, const float *values, size_t n_values) {
    pack_row(INT16, row, values, n_values);
}

static void pack_panel_int16(word *panel, const float *values, size_t n_values) {
    pack_panel(INT16, panel, values, n_values);
}

static const arithmetic int16 = {INT16,          2 * LANES,         0.25F,
                                 NULL,           pack_row_int16,    pack_panel_int16,
                                 multiply_int16, pack_values_int16, pack_weights_int16};
#define HIGH int16
#else
#define HIGH float32
#endif

#ifdef HAS_INT8
static void multiply_int8(const tile_product *tile) {
    multiply_tile(INT8, tile);
}

static void pack_row_int8(word *row, const float *values, size_t n_values) {
    pack_row(INT8, row, values, n_values);
}

static void pack_panel_int8(word *panel, const float *values, size_t n_values) {
    pack_panel(INT8, panel, values, n_values);
}

static const arithmetic int8 = {INT8,          SPREAD_VALUES, 0.4F, spread, pack_row_int8, pack_panel_int8,
                                multiply_int8, NULL,          NULL};
#define FAST int8
#else
#define FAST HIGH
#endif

const kernel_set G_PASTE(kernels_, SET_NAME) = {
    .name = G_STRINGIFY(SET_NAME),
    .tile_rows = TILE_ROWS,
    .panel_columns = PANEL_COLUMNS,
    .block_columns = BLOCK_COLUMNS,
    .delta_columns = DELTA_COLUMNS,
    .arithmetics = {[PRECISION_EXACT] = &float32, [PRECISION_HIGH] = &HIGH, [PRECISION_FAST] = &FAST},
    .transpose = transpose,
    .dot = dot,
    .energy_below = energy_below,
    .scale = scale,
    .add_scaled = add_scaled,
    .add_product = add_product,
    .normalize = normalize,
    .rotate = rotate,
    .activate = activate,
    .gate = apply_gate,
    .soft_cap = soft_cap,
    .sum_exponentials = sum_exponentials,
    .weigh_differences = weigh_differences,
    .shrink_columns = shrink_columns,
    .replace_large_scores = replace_large_scores,
    .mask_scores = mask_scores,
    .weigh_scores = weigh_scores,
    .run_delta_step = run_delta_step,
};
