/* NVIDIA cards, from sm_80 on. In a build without CUDA there are none. */
#pragma once

#include "engine/device.h"

/* The kernel sets: the second takes int8 for `fast` even where float16 is faster. */
#define CUDA_KERNELS "cuda"
#define CUDA_KERNELS_INT8 "cuda_int8"

/* It starts no card. When there is none, err says why. */
int cuda_count_cards(errbuf *err);
/* Returns the name of the card's model, for g_free(), or NULL if it is too old. */
char *cuda_name_card(int number, errbuf *err);
device *cuda_open(int number, const engine_options *options, errbuf *err);
