/* AVX2. Its int8 product saturates and needs as many multiplications as int16, so `fast` is `high` here. */
#define SET_NAME avx2
#include "engine/cpu/sets/avx256.h"

#define dot_int16 dot_int16
INLINE words dot_int16(words sums, words a, words b) {
    sums += (words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
    /* Keeps the compiler from regrouping the additions, for which there are not enough registers. */
    __asm__("" : "+x"(sums));
    return sums;
}

#include "engine/cpu/body/set.h"
