/* How much of the machine this process may use. */
#pragma once

#include <stddef.h>

/* The CPUs that affinity allows, capped by the cgroup's quota. */
int cpus_available(void);
/* The machine's memory, capped by the cgroup's limit. */
size_t memory_limit_bytes(void);
