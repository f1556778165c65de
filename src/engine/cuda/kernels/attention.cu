/* Attention on the tensor cores, with a running softmax (Dao 2023, FlashAttention-2). A block takes one head of a tile
 * of queries. Runs of keys start at multiples of their length within the window, and a run that is all masked changes
 * nothing, so a query's bits do not depend on its tile. Heads wider than WIDTH are taken in parts. */
#include <type_traits>

#include "engine/cuda/kernels/tiles.cuh"

constexpr int QUERIES = ATTENTION_TILE_QUERIES;
/* The highest weight is 2^10 and not 1, which keeps small weights clear of float16's subnormals. Adding that to the
 * exponent is free, but costs it three bits, so exact weights are multiplied. */
constexpr int WEIGHT_EXPONENT = 10;

/* A warp takes DEPTH tiles of 16 queries. */
template <int WIDTH_, int KEYS_, int DEPTH_, attention_split SPLIT> struct shape {
    static constexpr int WIDTH = WIDTH_, KEYS = KEYS_, DEPTH = DEPTH_, THREADS = QUERIES / (16 * DEPTH) * WARP;
    static constexpr int KEY_PLANES = SPLIT, VALUE_PLANES = SPLIT == SPLIT_ALL ? KEY_PLANES : 1;
    static constexpr bool IS_EXACT = SPLIT == SPLIT_ALL;
    /* The other shapes have no registers to spare, and never get wider heads. */
    static constexpr bool TAKES_PARTS = DEPTH == 1;
    /* 16 more bytes put eight rows in different banks. */
    static constexpr int ROW_BYTES = 2 * WIDTH + 16;
    static constexpr int KEYS_AT = KEY_PLANES * QUERIES * ROW_BYTES,
                         VALUES_AT = KEYS_AT + KEY_PLANES * KEYS * ROW_BYTES;
    static constexpr int SHARED_BYTES = VALUES_AT + VALUE_PLANES * KEYS * ROW_BYTES;
    static_assert(SHARED_BYTES <= 99 << 10, "the most that sm_86 and sm_89 allow");
};

/* Copies a part of one head at N_ROWS positions from `first`. Those past the tile's end become zeros. */
template <class S, int N_ROWS, int N_PLANES>
ON_CARD void start_rows(const attention_job &job, const query_tile &tile, uint32_t to, const view &from,
                        uint32_t column, uint32_t plane_width, uint32_t first) {
    constexpr int LANES_PER_ROW = S::WIDTH / CELLS_AT_ONCE, ROWS_AT_ONCE = S::THREADS / LANES_PER_ROW;
    static_assert(N_ROWS % ROWS_AT_ONCE == 0);
    const half *cells = (const half *)from.cells + column + threadIdx.x % LANES_PER_ROW * CELLS_AT_ONCE;
    to += threadIdx.x / LANES_PER_ROW * S::ROW_BYTES + threadIdx.x % LANES_PER_ROW * 16;
    uint32_t end = tile.end, row_of_start = tile.row_of_start;
    auto copy = [&](int i, auto find_row) {
        uint32_t position = first + threadIdx.x / LANES_PER_ROW + i;
        const half *row = cells + (size_t)find_row(min(position, end - 1)) * from.stride;
        EACH (plane, N_PLANES)
            start_copy(to + (plane * N_ROWS + i) * S::ROW_BYTES, row + plane * plane_width, position < end);
    };
    if (first >= tile.first_own) {
        UNROLLED
        for (int i = 0; i < N_ROWS; i += ROWS_AT_ONCE)
            copy(i, [&](uint32_t position) { return row_of_start + position; });
    } else {
#pragma unroll 1
        for (int i = 0; i < N_ROWS; i += ROWS_AT_ONCE)
            copy(i, [&](uint32_t position) {
                return (uint32_t)batch_row_at(&job.layout, job.layout.spans + tile.span, position);
            });
    }
}

ON_CARD uint32_t first_seen_from(const attention_job &job, uint32_t position) {
    if (job.chunk)
        return position - position % job.chunk;
    return job.window && position >= job.window ? position + 1 - job.window : 0;
}

/* A lane's share of a warp's work. Its row r is query 8 * r + lane / 4 of the warp. */
template <class S> struct warp_sums {
    static constexpr int N_ROWS = 2 * S::DEPTH;
    float scores[S::DEPTH][S::KEYS / 8][4], weighted[S::DEPTH][S::WIDTH / 8][4];
    float highest[N_ROWS], total[N_ROWS]; /* The lane's weights are 2^(score - highest), and add up to total. */

    /* Column i of the lane is column i / 2 * 8 + lane % 4 * 2 + i % 2 of the warp. */
    __device__ __forceinline__ float &score(int r, int i) { return scores[r / 2][i / 2][r % 2 * 2 + i % 2]; }
    __device__ __forceinline__ float &sum(int r, int i) { return weighted[r / 2][i / 2][r % 2 * 2 + i % 2]; }
};

template <class S> ON_CARD void add_scores(warp_sums<S> &w, uint32_t shared) {
    uint32_t lane = threadIdx.x % WARP;
    uint32_t queries = shared + (threadIdx.x / WARP * 16 * S::DEPTH + lane % 16) * S::ROW_BYTES + lane / 16 * 16;
    uint32_t keys = shared + S::KEYS_AT + (lane / 16 * 8 + lane % 8) * S::ROW_BYTES + lane / 8 % 2 * 16;
    EACH (step, S::WIDTH / 16) {
        fragment query[S::DEPTH][S::KEY_PLANES], key[S::KEY_PLANES];
        EACH (m, S::DEPTH)
            EACH (plane, S::KEY_PLANES)
                query[m][plane] = load_fragment<false>(queries + (plane * QUERIES + 16 * m) * S::ROW_BYTES + 32 * step);
        EACH (n, S::KEYS / 16) {
            EACH (plane, S::KEY_PLANES)
                key[plane] = load_fragment<false>(keys + (plane * S::KEYS + 16 * n) * S::ROW_BYTES + 32 * step);
            EACH (m, S::DEPTH)
                add_planes<S::IS_EXACT>(w.scores[m] + 2 * n, query[m], key);
        }
    }
}

ON_CARD uint64_t bits_below(int n) {
    return n <= 0 ? 0 : n >= 64 ? ~0ull : (1ull << n) - 1;
}

template <class S>
ON_CARD void mask_scores(warp_sums<S> &w, const attention_job &job, const query_tile &tile, uint32_t first_query,
                         uint32_t first_key) {
    EACH (r, w.N_ROWS) {
        uint32_t position = min(first_query + 8 * r + threadIdx.x % WARP / 4, tile.end - 1);
        uint64_t seen = bits_below((int)(position + 1 - first_key)) &
                        ~bits_below((int)(first_seen_from(job, position) - first_key));
        if (job.allowed.cells)
            seen &= row_of<uint64_t>(
                        job.allowed,
                        0)[(size_t)(tile.row_of_start + position) * (job.allowed.stride / 2) + first_key / 64] >>
                    first_key % 64;
        seen >>= threadIdx.x % 4 * 2;
        EACH (i, S::KEYS / 4)
            w.score(r, i) = seen >> (i / 2 * 8 + i % 2) & 1 ? w.score(r, i) : -INFINITY;
    }
}

/* Turns scores into weights, and shrinks the earlier sums to match. */
template <class S> ON_CARD void weigh_scores(warp_sums<S> &w, float to_exponent) {
    EACH (r, w.N_ROWS) {
        float top = w.score(r, 0);
        EACH (i, S::KEYS / 4)
            top = fmaxf(top, w.score(r, i));
        top = fmaxf(w.highest[r],
                    fmaf(across_lanes<4>(top, larger_of()), to_exponent, S::IS_EXACT ? 0.0f : -WEIGHT_EXPONENT));
        float shrinkage = power_of_two(w.highest[r] - top);
        w.highest[r] = top;
        w.total[r] *= shrinkage;
        EACH (i, S::KEYS / 4) {
            w.score(r, i) =
                power_of_two(fmaf(w.score(r, i), to_exponent, -top)) * (S::IS_EXACT ? 1 << WEIGHT_EXPONENT : 1);
            w.total[r] += w.score(r, i);
        }
        EACH (i, S::WIDTH / 4)
            w.sum(r, i) *= shrinkage;
    }
}

template <class S> ON_CARD void add_weighted_values(warp_sums<S> &w, uint32_t shared) {
    uint32_t lane = threadIdx.x % WARP, rows = shared + S::VALUES_AT + lane % 16 * S::ROW_BYTES + lane / 16 * 16;
    EACH (step, S::KEYS / 16) {
        fragment weights[S::DEPTH][S::VALUE_PLANES], value[S::VALUE_PLANES];
        EACH (r, w.N_ROWS)
            EACH (side, 2) {
                float low = w.score(r, 4 * step + 2 * side), high = w.score(r, 4 * step + 2 * side + 1);
                EACH (plane, S::VALUE_PLANES) {
                    uint32_t word = weights[r / 2][plane].words[2 * side + r % 2] = pack_halves(low, high);
                    low -= half_in(word, 0), high -= half_in(word, 1);
                }
            }
        EACH (n, S::WIDTH / 16) {
            EACH (plane, S::VALUE_PLANES)
                value[plane] = load_fragment<true>(rows + (plane * S::KEYS + 16 * step) * S::ROW_BYTES + 32 * n);
            EACH (m, S::DEPTH)
                add_planes<S::IS_EXACT>(w.weighted[m] + 2 * n, weights[m], value);
        }
    }
}

template <class S>
ON_CARD void write_heads(warp_sums<S> &w, const attention_job &job, const query_tile &tile, uint32_t first_query,
                         uint32_t head) {
    uint32_t first_column = blockIdx.y * S::WIDTH + threadIdx.x % 4 * 2;
    EACH (r, w.N_ROWS) {
        float factor = __fdividef(1, across_lanes<4>(w.total[r], sum_of()));
        uint32_t position = first_query + 8 * r + threadIdx.x % WARP / 4;
        size_t first_cell =
            (size_t)(tile.row_of_start + position) * job.out.stride + head * job.value_dim + first_column;
        int n_left = position < tile.end ? (int)(job.value_dim - first_column) : 0;
        if (!S::IS_EXACT && job.value_dim % 2 == 0) {
            EACH (i, S::WIDTH / 8)
                if (8 * i < n_left)
                    *(uint32_t *)((half *)job.out.cells + first_cell + 8 * i) =
                        pack_halves(w.sum(r, 2 * i) * factor, w.sum(r, 2 * i + 1) * factor);
            continue;
        }
        using cell = std::conditional_t<S::IS_EXACT, float, half>;
        EACH (i, S::WIDTH / 4)
            if (i / 2 * 8 + i % 2 < n_left)
                store((cell *)job.out.cells + first_cell + i / 2 * 8 + i % 2, values<1>{{w.sum(r, i) * factor}});
    }
}

template <class S>
static __global__ __launch_bounds__(S::THREADS, 1) void attend(const __grid_constant__ attention_job job) {
    extern __shared__ uint4 shared_cells[];
    uint32_t shared = address_in_shared(shared_cells);
    uint32_t head = blockIdx.x % job.n_heads, kv_head = head / (job.n_heads / job.n_kv_heads);
    /* A copy would take registers. */
    const query_tile &tile = job.tiles[blockIdx.x / job.n_heads];
    /* The shuffle tells the compiler that a warp's lanes branch together. */
    uint32_t first_query = __shfl_sync(ALL_LANES, tile.first + threadIdx.x / WARP * 16 * S::DEPTH, 0);
    uint32_t last_query = first_query + 16 * S::DEPTH - 1;

    warp_sums<S> w = {};
    EACH (r, w.N_ROWS) {
        w.highest[r] = job.sinks ? job.sinks[head] * LOG2_E : -FLT_MAX;
        w.total[r] = job.sinks && threadIdx.x % 4 == 0 ? (S::IS_EXACT ? 1 << WEIGHT_EXPONENT : 1) : 0;
    }
    auto start_keys = [&](uint32_t first_key, uint32_t column, bool with_queries) {
        uint32_t width = job.padded_head_dim;
        if (with_queries)
            start_rows<S, QUERIES, S::KEY_PLANES>(job, tile, shared, job.queries, head * S::KEY_PLANES * width + column,
                                                  width, tile.first);
        start_rows<S, S::KEYS, S::KEY_PLANES>(job, tile, shared + S::KEYS_AT, job.keys,
                                              kv_head * S::KEY_PLANES * width + column, width, first_key);
    };

    /* Values arrive while the scores are made, and the next keys while the values are weighed. */
    uint32_t first_key = first_seen_from(job, tile.first) / S::KEYS * S::KEYS;
    start_keys(first_key, 0, true);
    for (; first_key < tile.end; first_key += S::KEYS) {
        await_copies_of_block();
        start_rows<S, S::KEYS, S::VALUE_PLANES>(
            job, tile, shared + S::VALUES_AT, job.values,
            kv_head * S::VALUE_PLANES * job.padded_value_dim + blockIdx.y * S::WIDTH, job.padded_value_dim, first_key);
        bool sees_some = first_query < tile.end && first_key <= last_query;
        EACH (r, w.N_ROWS)
            EACH (i, S::KEYS / 4)
                w.score(r, i) = 0;
        for (uint32_t column = S::WIDTH;; column += S::WIDTH) {
            if (sees_some)
                add_scores(w, shared);
            await_copies_of_block();
            bool has_parts = S::TAKES_PARTS && job.padded_head_dim > S::WIDTH;
            bool is_last = !has_parts || column == job.padded_head_dim;
            if (!is_last || first_key + S::KEYS < tile.end)
                start_keys(is_last ? first_key + S::KEYS : first_key, is_last ? 0 : column, has_parts);
            if (is_last)
                break;
            await_copies_of_block();
        }
        if (!sees_some)
            continue;
        if (job.soft_cap > 0)
            EACH (r, w.N_ROWS)
                EACH (i, S::KEYS / 4)
                    w.score(r, i) = soft_capped<S::IS_EXACT>(w.score(r, i) * job.scale, job.soft_cap);
        if (first_key + S::KEYS > first_query || first_key < first_seen_from(job, last_query) || job.allowed.cells)
            mask_scores(w, job, tile, first_query, first_key);
        weigh_scores(w, job.soft_cap > 0 ? LOG2_E : job.scale * LOG2_E);
        add_weighted_values(w, shared);
    }
    write_heads(w, job, tile, first_query, head);
}

template <class S> static void launch_with(const attention_job *job, cudaStream_t stream) {
    if (cudaFuncSetAttribute(attend<S>, cudaFuncAttributeMaxDynamicSharedMemorySize, S::SHARED_BYTES) != cudaSuccess)
        return;
    dim3 grid(job->n_tiles * job->n_heads, job->padded_value_dim / S::WIDTH);
    attend<S><<<grid, S::THREADS, S::SHARED_BYTES, stream>>>(*job);
}

uint32_t attention_tile_width(size_t widest_head, attention_split split) {
    if (widest_head <= 64 || split == SPLIT_ALL)
        return 64;
    return widest_head <= 128 || split == SPLIT_SCORES ? 128 : 256;
}

void launch_attention(const attention_job *job, cudaStream_t stream) {
    uint32_t width = attention_tile_width(MAX(job->padded_head_dim, job->padded_value_dim), job->split);
    if (job->split == SPLIT_ALL)
        launch_with<shape<64, 32, 1, SPLIT_ALL>>(job, stream);
    else if (job->split == SPLIT_SCORES && width == 64)
        launch_with<shape<64, 32, 2, SPLIT_SCORES>>(job, stream);
    else if (job->split == SPLIT_SCORES)
        launch_with<shape<128, 32, 1, SPLIT_SCORES>>(job, stream);
    else if (width == 64)
        launch_with<shape<64, 64, 2, SPLIT_NOTHING>>(job, stream);
    else if (width == 128)
        launch_with<shape<128, 32, 2, SPLIT_NOTHING>>(job, stream);
    else
        launch_with<shape<256, 32, 1, SPLIT_NOTHING>>(job, stream);
}
