/* The operations that the two AVX-512 sets share. */
#pragma once

#include <immintrin.h>

#define LANES 16
#define TILE_ROWS 8
#define BLOCK_COLUMNS 192
#include "engine/cpu/body/types.h"

#define fused _mm512_fmadd_ps
#define larger _mm512_max_ps
#define smaller _mm512_min_ps
#define ZIP_LOW ((ints){0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23})
#define zip_low(a, b) _mm512_permutex2var_ps(a, (__m512i)ZIP_LOW, b)
#define zip_high(a, b) _mm512_permutex2var_ps(a, (__m512i)(ZIP_LOW + 8), b)

#define VNNI_ENCODING ""
#define VNNI_REGISTER "v"
#include "engine/cpu/sets/vnni.h"
