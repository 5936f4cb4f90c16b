/* engine.h - what a back end of the register machine provides. The contracts are those of machine.h, whose
 * functions check the arguments first. */
#pragma once
#include <stdbool.h>

#include "square/machine.h"

#define STRIDE_SECONDS 0.1 /* see machine_info.stride */

/* A run of squarings. The arrays are per lane. */
struct run {
	const uint32_t *counts;
	uint64_t *shifts;         /* for Lucas-Lehmer steps, or NULL */
	const mpz_srcptr *digits; /* for powers of 3, or NULL */
};

/* What follows one squaring in one lane. */
struct run_step {
	bool triples, subtracts;
	uint64_t bit; /* 2^bit is subtracted; bit < p */
};

/* Call it once for each index below the lane's count, in order: it advances the lane's shift. */
static inline struct run_step run_next(const struct run *run, size_t lane, uint64_t p, uint32_t index)
{
	struct run_step step = { .subtracts = run->shifts };

	if (run->digits)
		step.triples = mpz_tstbit(run->digits[lane], run->counts[lane] - 1 - index);
	if (run->shifts) {
		const uint64_t doubled = 2 * run->shifts[lane], shift = doubled < p ? doubled : doubled - p;

		run->shifts[lane] = shift;
		step.bit = shift + 1 < p ? shift + 1 : 0;
	}
	return step;
}

/* dst = a + sign * b + constant, with a sign of -1, 0 or 1. */
struct sum {
	unsigned dst, a, b;
	int32_t sign, constant;
};

/* The first member of each back end's own structure. */
struct engine {
	const struct engine_operations *operations;
};

struct engine_operations {
	void (*close)(struct engine *engine);
	struct machine_info (*info)(const struct engine *engine);
	int (*load)(struct engine *engine, unsigned reg, size_t lane, const mpz_t value);
	int (*store)(struct engine *engine, unsigned reg, size_t lane, mpz_t value);
	int (*finish)(struct engine *engine);
	int (*square)(struct engine *engine, unsigned reg, const struct run *run);
	int (*multiply)(struct engine *engine, unsigned dst, unsigned src, bool src_is_prepared);
	int (*prepare)(struct engine *engine, unsigned dst, unsigned src);
	int (*add)(struct engine *engine, struct sum sum);
};

/* What a machine holds. The exponents ascend, and outlive the engine. */
struct engine_layout {
	const uint64_t *exponents;
	size_t lanes;
	unsigned registers;
};
