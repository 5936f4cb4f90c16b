/* device_sieve.h - the host's side of kernels/trial/sieve.cl, which trial factoring and the divisor search share.
 * The sizes were measured on an NVIDIA H100 and, through PoCL, on an AMD EPYC with AVX-512. */
#pragma once
#include "gpu/device.h"

enum {
	SIEVE_ENTRY_BYTES = 12,
	SIEVE_LIMIT_PER_BIT = 8, /* of a block: larger primes miss it too often to repay a look */
};

/* A CPU runs one item to a core, which needs no atomics. */
static inline unsigned sieve_group_size(const struct device_info *device)
{
	return device->is_cpu ? 1 : MIN(256, device->max_group_size);
}

/* The build options of sieve.cl and lanes.cl, but for LANES. The caller frees them. */
static inline char *sieve_options(const struct device_info *device)
{
	const unsigned group = sieve_group_size(device);
	const bool has_vote_sync = device->nvidia_capability >= 30;

	return xasprintf("-DGROUP=%u -DSMALL_PRIMES=%d -DPTX=%d", group, group > 1 ? 256 : 48, has_vote_sync);
}

static inline uint32_t count_primes_below(const uint32_t *primes, size_t count, uint32_t limit)
{
	return FIRST_INDEX_WHERE(i, count, primes[i] >= limit);
}

/* Which of its parts a launch has audited. Steps of the golden ratio spread that over the device's cores. */
static inline uint32_t audited_part(uint32_t launch, uint32_t parts)
{
	return (uint64_t)(launch * 0x9e3779b9U) * parts >> 32;
}
