/* AVX-512 with VNNI: Intel from Cascade Lake on. */
#define SET_NAME avx512_vnni
#include "engine/cpu/sets/avx512_vnni.h"

#include "engine/cpu/body/set.h"
