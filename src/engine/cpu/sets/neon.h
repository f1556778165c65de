/* The operations that the 64-bit Arm sets share. */
#pragma once

#include <arm_neon.h>

#define LANES 4
#define TILE_ROWS 8
#define BLOCK_COLUMNS 128
#include "engine/cpu/body/types.h"

#define fused(a, b, c) vfmaq_f32(c, a, b)
#define larger vmaxq_f32
#define smaller vminq_f32
#define zip_low vzip1q_f32
#define zip_high vzip2q_f32
#define load_bytes(from) vld1q_s8((const int8_t *)(from))
