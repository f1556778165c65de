/* The two steps of storage.h for many rows at once, in an order that suits the CPU's caches. */
#pragma once

#include "formats/storage.h"

/* storage_unpack() and storage_scale() for the same n columns of several rows, which lie `stride` floats apart. */
void strip_unpack(const storage *s, size_t first_row, size_t n_rows, size_t first_column, size_t n, float *out,
                  size_t stride);
void strip_scale(const storage *s, size_t first_row, size_t n_rows, size_t first_column, size_t n, float *out,
                 size_t stride);
