/* The AMX set on a plain model of the tile instructions, as Intel's manual gives them, to test it on other CPUs. */
#define SET_NAME amx_model
#include "engine/cpu/sets/amx_model.h"

#include <string.h>

#include "engine/cpu/sets/amx.h"

static _Thread_local tile_shapes shapes;
static _Thread_local ints tiles[8][16];

#define read_tile_shapes(to) (*(to) = shapes)
#define write_tile_shapes(from) (shapes = *(from))

bool amx_model_is_shaped(void) {
    return shapes.palette != 0;
}

static void zero_tile(int tile) {
    g_assert(shapes.palette == 1); /* The CPU would fault. */
    memset(tiles[tile], 0, sizeof *tiles);
}

static void load_tile(int tile, const void *from, size_t stride_bytes) {
    zero_tile(tile);
    for (size_t row = 0; row < shapes.n_rows[tile]; row++)
        memcpy(&tiles[tile][row], (const char *)from + row * stride_bytes, shapes.row_bytes[tile]);
}

static void store_tile(int tile, void *to, size_t stride_bytes) {
    for (size_t row = 0; row < shapes.n_rows[tile]; row++)
        memcpy((char *)to + row * stride_bytes, &tiles[tile][row], shapes.row_bytes[tile]);
}

/* TDPBSSD: word n of row m gains the four products of a's word k in row m with b's word n in row k, for each k. */
static void add_tile_product(int sums, int a, int b) {
    for (size_t k = 0; k < shapes.row_bytes[a] / 4U; k++)
        for (int byte = 0; byte < 4; byte++) {
            ints signed_bytes = (ints)((words)tiles[b][k] << (24 - 8 * byte)) >> 24;
            for (size_t m = 0; m < shapes.n_rows[sums]; m++)
                tiles[sums][m] += signed_bytes * (int8_t)(tiles[a][m][k] >> 8 * byte);
        }
}

#include "engine/cpu/sets/tiles.h"

#include "engine/cpu/body/set.h"
