#include "store/shard.h"

struct shard_dealer {
    shard own;
    size_t next;
    uint64_t total_load;
    uint64_t loads[]; /* [own.count] */
};

shard_dealer *shard_dealer_new(shard own, uint64_t seed) {
    shard_dealer *d = g_malloc0(sizeof *d + own.count * sizeof *d->loads);
    d->own = own;
    d->next = seed % own.count;
    return d;
}

void shard_dealer_free(shard_dealer *d) {
    g_free(d);
}

bool shard_dealer_is_own(shard_dealer *d, uint64_t weight) {
    while (d->loads[d->next] > d->total_load / d->own.count)
        d->next = (d->next + 1) % d->own.count;
    d->loads[d->next] += weight;
    d->total_load += weight;
    return d->next == d->own.index;
}
