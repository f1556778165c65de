/* AVX-512 for AMD's Zen, which has four vector adders but two multipliers. Its results equal avx512_vnni's. */
#define SET_NAME avx512_zen
#include "engine/cpu/sets/avx512_vnni.h"

/* Five rows of the eight: 32 multiplications become 22 and 20 additions. */
#define WINOGRAD_ROWS 0x6D
#include "engine/cpu/body/set.h"
