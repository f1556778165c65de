/* What the kernels of mixer_jobs.h need. */
#pragma once

#include "engine/cuda/kernels/common.cuh"

extern "C" {
#include "engine/cuda/kernels/mixer_jobs.h"
}
