#include "score/windowing.h"

#include <glib.h>

windowing windowing_make(const protocol *p, size_t chunk, size_t stride) {
    if (!stride)
        stride = p->stride ? MIN(p->stride, chunk) : chunk;
    return (windowing){p, chunk, stride};
}

static size_t window_length(const windowing *w) {
    return w->chunk + w->protocol->chunk_counts_inputs;
}

size_t windowing_count(const windowing *w, size_t n_tokens) {
    size_t length = window_length(w);
    if (w->protocol->tail == TAIL_DROPPED)
        return n_tokens < length ? 0 : 1 + (n_tokens - length) / w->stride;
    return n_tokens <= length ? 1 : 1 + (n_tokens - length + w->stride - 1) / w->stride;
}

window_extent windowing_extent(const windowing *w, size_t n_tokens, size_t index) {
    const protocol *p = w->protocol;
    size_t length = window_length(w), start = index * w->stride, end = MIN(start + length, n_tokens);
    size_t previous_end = index ? start - w->stride + length : 0;
    if (index && p->tail == TAIL_FILLED_FROM_LEFT)
        start = end - length;
    size_t n_context = p->scores_second_half ? length / 2 + 1 : p->prefix != PREFIX_EACH_WINDOW;
    return (window_extent){start, MIN(MAX(start + n_context, previous_end), end), end};
}
