/* Arm with SDOT: Graviton 2, Ampere Altra, Raspberry Pi 5. Four of those cost as much as float32, so int16 is not used.
 */
#define SET_NAME neon_dot
#include "engine/cpu/sets/neon.h"

#define add_byte_step add_byte_step
INLINE void add_byte_step(tile_sums sums, const word *const rows[], size_t index, const word *panel) {
    UNROLLED
    for (size_t i = 0; i < REGISTER_ROWS; i++) {
        int8x16_t a = load_bytes(rows[i] + index);
        UNROLLED
        for (size_t j = 0; j < PANEL_VECTORS; j++) {
            int32x4_t sum = vdotq_laneq_s32((int32x4_t)sums[i][j], load_bytes(panel + j * LANES), a, 0);
            sum = vdotq_laneq_s32(sum, load_bytes(panel + PANEL_COLUMNS + j * LANES), a, 1);
            sum = vdotq_laneq_s32(sum, load_bytes(panel + 2 * PANEL_COLUMNS + j * LANES), a, 2);
            sums[i][j] = (words)vdotq_laneq_s32(sum, load_bytes(panel + 3 * PANEL_COLUMNS + j * LANES), a, 3);
        }
    }
}

#include "engine/cpu/body/set.h"
