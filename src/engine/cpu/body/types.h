/* The vector types of a kernel set, which first defines LANES. Arithmetic and comparisons use the compiler's own
 * vector operators; the set then defines what those cannot say:
 *
 *   fused(a, b, c)     a * b + c
 *   larger, smaller    of two vectors; b if b is NaN
 *   zip_low, zip_high  a[0], b[0], a[1], b[1], ... from the lower or the upper halves
 *   dot_int16(sums, a, b), under HAS_INT16   adds each word's two products to its lane
 *   dot_int8(sums, a, b), under HAS_INT8     likewise four, with a unsigned
 *
 * and includes set.h. */
#pragma once

#include "engine/cpu/kernels.h"

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef uint16_t halves __attribute__((vector_size(4 * LANES)));

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
