/* outfit.h - what trial factoring keeps on a device from task to task: its shape, the primes and the kernels. */
#pragma once
#include "gpu/program.h"
#include "gpu/stream.h"
#include "trial/batch.h"
#include "trial/variant.h"

enum {
	/* 64 for each segment of a full batch. A segment holds about one divisor at most, on average. */
	HITS_MAX = 1 << 18,
	CPU_SIEVE_LIMIT = 1 << 16, /* a card goes to SIEVE_LIMIT_MAX */
};

/* The build options of kernels/trial that depend on the device. */
struct shape {
	unsigned group, lanes, chains;
};

struct outfit_variant {
	struct prefix prefix;
	struct program *program; /* NULL until outfit_build */
	cl_kernel make_tables, test_rows;
	bool tested;
	struct pace pace; /* in the units of a batch's cost */
};

struct outfit {
	struct gpu *gpu;
	struct shape shape;
	struct sieve sieve;
	cl_mem primes;
	struct outfit_variant variants[VARIANT_COUNT];
};

/* The outfit belongs to the device. */
int outfit_get(struct gpu *gpu, struct outfit **ret);

static inline struct outfit_variant *outfit_variant(struct outfit *outfit, const struct variant *variant)
{
	return &outfit->variants[variant - variants];
}

/* From now on the variant runs faster on schedules that begin with the prefix, and as before on others. A new prefix
 * means a new build, which is untested. No sweep may be running. */
void outfit_unroll(struct outfit *outfit, const struct variant *variant, struct prefix prefix);

/* Builds the variant's kernels, unless that is done. */
int outfit_build(struct outfit *outfit, const struct variant *variant);
