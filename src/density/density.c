/* The measures themselves. */
#include <math.h>

#include "density/conversion.h"

static const double NEAR_CHANCE_PERCENT = 5;

double density_gain(double score) {
    return score > 1e-9 && score < 100 ? -log1p(-score / 100) : NAN;
}

double density_above_chance(double score, double chance) {
    return chance == 0 ? score : 100 * (score - chance) / (100 - chance);
}

bool density_is_near_chance(const benchmark *b, double score) {
    return b->chance > 0 && density_above_chance(score, b->chance) < NEAR_CHANCE_PERCENT;
}

int density_preferred(int rank) {
    static const int order[N_STANDARD_BENCHMARKS] = {MMLU, MMLU_REDUX, MMLU_PRO, LIVE_CODE_BENCH, SWE_BENCH_PRO};
    return rank < N_STANDARD_BENCHMARKS ? order[rank] : rank;
}
