/* Arm with SDOT: Graviton 2, Ampere Altra, Raspberry Pi 5. An int16 product would take four of those, and cost as much
 * as float32. */
#define SET_NAME neon_dot
#include "engine/cpu/sets/neon.h"

#define add_byte_step add_byte_step
DEFINE_STEP(add_byte_step, "sdot %0.4s, %1.16b, %2.4b[%3]")

#include "engine/cpu/body/set.h"
