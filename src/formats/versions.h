/* One function, compiled for each instruction_set. */
#pragma once

#include "formats/weight_format.h"

/* Defines NAME_baseline and its like, each with this body; VERSIONS(NAME) lists them. */
#ifdef __x86_64__
#define DEFINE_VERSIONS(name, parameters, body)                                                                        \
    static void name##_baseline parameters {                                                                           \
        body                                                                                                           \
    }                                                                                                                  \
    __attribute__((target("avx2"))) static void name##_avx2 parameters {                                               \
        body                                                                                                           \
    }                                                                                                                  \
    __attribute__((target("avx512f,avx512bw,avx512vl"))) static void name##_avx512 parameters {                        \
        body                                                                                                           \
    }
#define VERSIONS(name) name##_baseline, name##_avx2, name##_avx512
#else
#define DEFINE_VERSIONS(name, parameters, body)                                                                        \
    static void name##_baseline parameters {                                                                           \
        body                                                                                                           \
    }
#define VERSIONS(name) name##_baseline
#endif
