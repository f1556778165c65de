/* The tensor cores of sm_80 and later, and the copies that feed them. See NVIDIA's "PTX ISA" for mma.m16n8k16: a lane
 * holds of a 16 x 8 tile of sums the columns lane % 4 * 2 and the next, in the rows lane / 4 and 8 below. */
#pragma once

#include "engine/cuda/kernels/common.cuh"

/* Four 8 x 8 matrices of float16: a left tile of 16 x 16, or two right tiles of 16 x 8. */
struct fragment {
    uint32_t words[4];
};

ON_CARD uint32_t address_in_shared(const void *place) {
    return (uint32_t)__cvta_generic_to_shared(place);
}

/* Lane i names row i % 8 of matrix i / 8. */
template <bool TRANSPOSES> ON_CARD fragment load_fragment(uint32_t address) {
    fragment f;
    if constexpr (TRANSPOSES)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3])
                     : "r"(address));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3])
                     : "r"(address));
    return f;
}

/* Adds the products with both right tiles to two neighbouring tiles of sums. */
ON_CARD void add_products(float (*sums)[4], const fragment &left, const fragment &right) {
    EACH (i, 2)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                     "{%0, %1, %2, %3};"
                     : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
                     : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]),
                       "r"(right.words[2 * i]), "r"(right.words[2 * i + 1]));
}

/* The same for numbers in planes. Products smaller than the last plane are left out. Tensor cores cut their sums
 * short, so exact ones are added up outside them (Ootomo and Yokota 2022). */
template <bool IS_EXACT, int N_PLANES>
ON_CARD void add_planes(float (*sums)[4], const fragment (&left)[N_PLANES], const fragment (&right)[N_PLANES]) {
    float own[2][4] = {}, (*to)[4] = IS_EXACT ? own : sums;
    EACH (i, N_PLANES)
        EACH (plane, N_PLANES - i)
            add_products(to, left[plane], right[N_PLANES - 1 - i - plane]);
    if constexpr (IS_EXACT)
        EACH (i, 8)
            sums[i / 4][i % 4] += own[i / 4][i % 4];
}

/* Starts to copy 16 bytes, or to write as many zeros. */
ON_CARD void start_copy(uint32_t address, const void *from, bool is_there) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(is_there ? 16 : 0)
                 : "memory");
}

ON_CARD void await_copies_of_block() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
}
