/* 256-bit VNNI: Intel's desktop and laptop CPUs from Alder Lake on. */
#define SET_NAME avx_vnni
#define UNSIGNED_BYTES true
#include "engine/cpu/sets/avx256.h"

#define VNNI_ENCODING "%{vex%} "
#define VNNI_REGISTER "x"
#include "engine/cpu/sets/vnni.h"

#include "engine/cpu/body/set.h"
