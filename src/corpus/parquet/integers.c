#include "corpus/parquet/integers.h"

#include <glib.h>

uint64_t packed_bits_next(packed_bits *bits, cursor *in) {
    if (bits->next_bit + bits->width_bits > 8 * bits->bytes.n_left)
        return cursor_fail(in);
    uint64_t value = 0;
    for (unsigned n_read = 0; n_read < bits->width_bits;) {
        unsigned offset = bits->next_bit % 8, n_bits = MIN(8 - offset, bits->width_bits - n_read);
        value |= (uint64_t)(bits->bytes.at[bits->next_bit / 8] >> offset & ((1 << n_bits) - 1)) << n_read;
        n_read += n_bits;
        bits->next_bit += n_bits;
    }
    return value;
}

/* Some writers leave out the padding of the last group. */
static void take_groups_of_eight(packed_bits *bits, cursor *in, uint64_t n_groups) {
    bits->bytes = cursor_take(in, MIN(n_groups * bits->width_bits, in->n_left));
    bits->next_bit = 0;
}

run_reader runs_open(cursor in, uint64_t width_bits) {
    if (width_bits > 32)
        cursor_fail(&in);
    /* Numbers of no bits are all zero, whatever was written for them. */
    return (run_reader){in, .bits.width_bits = width_bits, .n_left_in_run = width_bits ? 0 : UINT64_MAX};
}

uint64_t runs_next(run_reader *r) {
    while (!r->n_left_in_run) {
        uint32_t header = cursor_varint(&r->in);
        if (r->in.has_failed)
            return 0;
        r->is_packed = header & 1;
        r->n_left_in_run = (uint64_t)(header >> 1) * (r->is_packed ? 8 : 1);
        if (r->is_packed)
            take_groups_of_eight(&r->bits, &r->in, header >> 1);
        else
            r->repeated = cursor_number(&r->in, (r->bits.width_bits + 7) / 8);
    }
    r->n_left_in_run--;
    return r->is_packed ? packed_bits_next(&r->bits, &r->in) : r->repeated;
}

delta_reader deltas_open(cursor in) {
    delta_reader d = {.in = in};
    uint32_t block_length = cursor_varint(&d.in);
    d.n_miniblocks = cursor_varint(&d.in);
    d.n_left = cursor_varint(&d.in);
    d.value = cursor_zigzag(&d.in);
    d.miniblock_length = d.n_miniblocks ? block_length / d.n_miniblocks : 0;
    if (!d.miniblock_length || d.miniblock_length % 8)
        cursor_fail(&d.in);
    return d;
}

static void begin_miniblock(delta_reader *d) {
    if (!d->widths.n_left) {
        d->least_difference = cursor_zigzag(&d->in);
        d->widths = cursor_take(&d->in, d->n_miniblocks);
    }
    d->bits.width_bits = cursor_number(&d->widths, 1);
    if (d->bits.width_bits > 64)
        cursor_fail(&d->in);
    take_groups_of_eight(&d->bits, &d->in, d->miniblock_length / 8);
    d->n_left_in_miniblock = d->miniblock_length;
}

uint64_t deltas_next(delta_reader *d) {
    if (!d->n_left-- || d->in.has_failed)
        return cursor_fail(&d->in);
    if (!d->has_begun) {
        d->has_begun = true;
        return d->value;
    }
    if (!d->n_left_in_miniblock)
        begin_miniblock(d);
    d->n_left_in_miniblock--;
    return d->value += d->least_difference + packed_bits_next(&d->bits, &d->in);
}

cursor deltas_rest(delta_reader d) {
    for (uint64_t n_passed = 1; n_passed < d.n_left && !d.in.has_failed; n_passed += d.miniblock_length)
        begin_miniblock(&d);
    return d.in;
}
