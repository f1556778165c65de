/* AMX: Intel's Xeons from Sapphire Rapids on. GCC's intrinsics do not tell it which memory they read. */
#define SET_NAME amx
#include "engine/cpu/sets/amx.h"

#define read_tile_shapes(shapes) __asm__ volatile("sttilecfg %0" : "=m"(*(shapes)))
#define write_tile_shapes(shapes) __asm__ volatile("ldtilecfg %0" ::"m"(*(shapes)))
#define zero_tile(tile) __asm__ volatile("tilezero %%tmm" #tile ::)
#define load_tile(tile, from, stride)                                                                                  \
    __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #tile ::"r"(from), "r"(stride) : "memory")
#define store_tile(tile, to, stride)                                                                                   \
    __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1,1)" ::"r"(to), "r"(stride) : "memory")
#define add_tile_product(sums, a, b) __asm__ volatile("tdpbssd %%tmm" #b ", %%tmm" #a ", %%tmm" #sums ::)
#include "engine/cpu/sets/tiles.h"

#include "engine/cpu/body/set.h"
