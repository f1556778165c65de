/* Marks the highest of a row's scores. Every device compiles this. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef SELECTION_FUNCTION
#define SELECTION_FUNCTION static inline
#endif

/* A whole number that is in the order of the scores. */
SELECTION_FUNCTION uint32_t selection_rank(float score) {
    uint32_t bits;
    memcpy(&bits, &score, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

SELECTION_FUNCTION size_t selection_count_from(const uint32_t *ranks, size_t n, uint64_t least) {
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += ranks[i] >= least;
    return count;
}

/* Sets bit i for each of the n_kept highest of n ranks, or for all without reading them. Of equals the earlier wins. */
SELECTION_FUNCTION void selection_mark_highest(uint32_t *bits, const uint32_t *ranks, size_t n, size_t n_kept) {
    uint32_t lowest = 0;
    for (uint32_t step = 1U << 31; step && n > n_kept; step >>= 1)
        if (selection_count_from(ranks, n, lowest + step) >= n_kept)
            lowest += step;
    size_t n_ties = n > n_kept ? n_kept - selection_count_from(ranks, n, (uint64_t)lowest + 1) : 0;
    for (size_t i = 0; i < n; i++)
        if (n <= n_kept || ranks[i] > lowest || (ranks[i] == lowest && n_ties && n_ties--))
            bits[i / 32] |= 1U << i % 32;
}
