/* Runs of keys and values, packed for attention. Each key and each value is rounded by a scale of its own, so its
 * integers are the same in whatever run it lies. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/cpu/sight.h"

/* The buffers of a worker that packing uses. */
enum { KEY_SCRATCH_BUFFERS = 2 };

typedef struct {
    const kernel_set *kernels;
    const arithmetic *arithmetic;
    const attention *attention;
    matrix key, value;
} key_source;

/* One head's run. Its arrays follow it in memory. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) size_t n_padded; /* The keys, up to the arithmetic's granule. */
    size_t key_stride, value_stride;
    float largest_norm;
    float *norms, *value_scales; /* [n_padded] */
    word *keys;                  /* [n_padded, key_stride] */
    word *values;                /* [value_dim, value_stride] */
} packed_run;

size_t packed_run_bytes(const key_source *source, size_t n_keys);
void packed_run_fill(packed_run *run, const key_source *source, size_t head, const uint32_t *rows, size_t n_keys,
                     worker *w);

/* Copies a head's `dim` values from each of the rows to out[n_rows, out_stride]. */
void keys_gather(const kernel_set *k, float *out, size_t out_stride, matrix m, size_t head, size_t dim,
                 const uint32_t *rows, size_t n_rows);
