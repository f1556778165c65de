/* The tile product on Intel's AMX, for a set that has defined the instructions. A tile register is 16 rows of 16
 * words; four hold sums, two rows and two the panel, whose layout is the one that the instruction wants. */
#pragma once

enum { UNIT_ROWS = 16, UNIT_WORDS = 16 };

/* llama.cpp shapes a thread's registers once and trusts them ever after, so each loop leaves them as it found them.
 * Most often that is unshaped, and writing that back releases them. */
static _Thread_local bool are_tiles_borrowed;
static _Thread_local tile_shapes found_shapes;

INLINE void borrow_tiles(void) {
    static const tile_shapes wanted = {
        .palette = 1, .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64}, .n_rows = {16, 16, 16, 16, 16, 16, 16, 16}};
    if (are_tiles_borrowed)
        return;
    read_tile_shapes(&found_shapes);
    write_tile_shapes(&wanted);
    are_tiles_borrowed = true;
}

#define return_tiles return_tiles
static void return_tiles(void) {
    if (are_tiles_borrowed)
        write_tile_shapes(&found_shapes);
    are_tiles_borrowed = false;
}

#define sum_on_tile_unit sum_on_tile_unit
static void sum_on_tile_unit(words sums[TILE_ROWS][PANEL_VECTORS], const word *rows, size_t row_stride,
                             const word *panel, size_t n_words, const char *ahead, size_t ahead_bytes) {
    const size_t row_bytes = row_stride * sizeof *rows, panel_bytes = PANEL_COLUMNS * sizeof *panel;
    const size_t step_bytes = divide_up(ahead_bytes * UNIT_WORDS, n_words);
    borrow_tiles();
    zero_tile(0);
    zero_tile(1);
    zero_tile(2);
    zero_tile(3);
    for (size_t i = 0; i < n_words; i += UNIT_WORDS, ahead += step_bytes) {
        load_tile(4, rows + i, row_bytes);
        load_tile(6, panel + i * PANEL_COLUMNS, panel_bytes);
        add_tile_product(0, 4, 6);
        load_tile(7, panel + i * PANEL_COLUMNS + LANES, panel_bytes);
        add_tile_product(1, 4, 7);
        load_tile(5, rows + UNIT_ROWS * row_stride + i, row_bytes);
        add_tile_product(2, 5, 6);
        add_tile_product(3, 5, 7);
        for (size_t byte = 0; byte < step_bytes; byte += sizeof(words))
            __builtin_prefetch(ahead + byte, 0, 2);
    }
    store_tile(0, &sums[0][0], sizeof *sums);
    store_tile(1, &sums[0][1], sizeof *sums);
    store_tile(2, &sums[UNIT_ROWS][0], sizeof *sums);
    store_tile(3, &sums[UNIT_ROWS][1], sizeof *sums);
}
