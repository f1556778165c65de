/* Where a protocol cuts a text's tokens. */
#pragma once

#include "rows/protocol.h"

typedef struct {
    const protocol *protocol;
    size_t chunk, stride;
} windowing;

/* A stride of 0 is the protocol's own. */
windowing windowing_make(const protocol *p, size_t chunk, size_t stride);

/* Positions in a text's tokens: the window is [start, end), and [first_target, end) is scored, which may be nothing. */
typedef struct {
    size_t start, first_target, end;
} window_extent;

/* At least 1, unless the tail is dropped. */
size_t windowing_count(const windowing *w, size_t n_tokens);
window_extent windowing_extent(const windowing *w, size_t n_tokens, size_t index);
