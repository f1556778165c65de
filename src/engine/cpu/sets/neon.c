/* Any 64-bit Arm. Its widening int16 product is no faster than float32, so every precision is float32 here. */
#define SET_NAME neon
#include "engine/cpu/sets/neon.h"

#include "engine/cpu/body/set.h"
