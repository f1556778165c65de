/* Splits work evenly among processes that never talk: each deals the same items in the same order, and keeps its own.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { MAX_SHARDS = 100000 };

typedef struct {
    size_t index, count; /* All the work is shard 0 of 1. */
} shard;

typedef struct shard_dealer shard_dealer;

/* seed picks who gets the first item, so that many small datasets do not all fall to one shard. */
shard_dealer *shard_dealer_new(shard own, uint64_t seed);
void shard_dealer_free(shard_dealer *d);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shard_dealer, shard_dealer_free)

/* Deals the next item, and says whether it fell to the own shard. No shard gets more than one item above the mean. */
bool shard_dealer_is_own(shard_dealer *d, uint64_t weight);
