/* kit.h - a program of kernels/divisors and its table of small primes, kept for as long as the device is open. */
#pragma once
#include "gpu/program.h"
#include "gpu/stream.h"

enum {
	KIT_GROUP = 64,         /* items in a work group, where they share nothing */
	KIT_ROW_BITS = 1 << 17, /* the longest row of a sieve: half of the local memory that every device has */
	KIT_HITS_MAX = 1 << 20,
	KIT_PROBES = 256, /* launches of a window that are audited */
};

struct kit {
	struct gpu *gpu;
	struct program *program;
	cl_mem small_primes;
	unsigned group;       /* items in a work group */
	unsigned sieve_group; /* the same where they sieve together */
	bool tested;
};

/* files is as in struct program_recipe, and must be static. */
int kit_get(struct gpu *gpu, const char *const *files, struct kit **ret);
