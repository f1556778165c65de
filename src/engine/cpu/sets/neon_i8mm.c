/* Arm with SMMLA, which multiplies two rows by two columns over eight bytes: Graviton 3, Grace. */
#define SET_NAME neon_i8mm
#define INT16_IN_DIGITS true
#define ZIPPED_PANELS true
#include "engine/cpu/sets/neon.h"

#define low_halves(a, b) vzip1q_s64((int64x2_t)(a), (int64x2_t)(b))
#define high_halves(a, b) vzip2q_s64((int64x2_t)(a), (int64x2_t)(b))

/* For an even i, sums[i + half][j] holds the square of rows i and i + 1 with that half of vector j's columns. */
#define add_byte_step add_byte_step
INLINE void add_byte_step(tile_sums sums, const word *const rows[], size_t index, const word *panel) {
    words b[WORDS_PER_STEP][PANEL_VECTORS];
    UNROLLED
    for (size_t j = 0; j < (size_t)WORDS_PER_STEP * PANEL_VECTORS; j++)
        b[j / PANEL_VECTORS][j % PANEL_VECTORS] = load_words(panel + j * LANES);
    UNROLLED
    for (size_t i = 0; i < REGISTER_ROWS; i += 2) {
        words upper = load_words(rows[i] + index), lower = load_words(rows[i + 1] + index);
        const int64x2_t a[] = {low_halves(upper, lower), high_halves(upper, lower)};
        UNROLLED
        for (size_t w = 0; w < WORDS_PER_STEP; w++) {
            UNROLLED
            for (size_t j = 0; j < PANEL_VECTORS; j++) {
                ADD_PRODUCT("smmla %0.4s, %1.16b, %2.16b", sums[i + w % 2][j], a[w / 2], b[w][j], 0);
            }
        }
    }
}

#define arrange_sums arrange_sums
INLINE void arrange_sums(tile_sums sums) {
    UNROLLED
    for (size_t i = 0; i < REGISTER_ROWS; i += 2) {
        UNROLLED
        for (size_t j = 0; j < PANEL_VECTORS; j++) {
            words upper = (words)low_halves(sums[i][j], sums[i + 1][j]);
            sums[i + 1][j] = (words)high_halves(sums[i][j], sums[i + 1][j]);
            sums[i][j] = upper;
        }
    }
}

#include "engine/cpu/body/set.h"
