/* oracle.h - runs a machine beside plain GMP arithmetic, and lets a test decide how its kernels are built. */
#pragma once
#include "square/machine.h"
#include "square/plan.h"
#include "support/fixture.h"

/* While its length is not 0, machines get this plan whatever their exponent. */
extern struct plan forced_plan;

/* Build options put after every program's own; NULL for none. */
extern const char *forced_options;

/* value = value mod 2^p - 1, by division. */
void oracle_reduce(mpz_t value, uint64_t p);

/* Asserts that one lane of a register holds expected, which is reduced. */
void assert_lane(struct machine *machine, unsigned reg, size_t lane, uint64_t p, const mpz_t expected);

/* Opens a machine, asserts which back end it got, and checks it through each operation, then rounds random ones. */
void check_against_oracle(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t lanes,
			  unsigned rounds);

/* A group has the fewest work items that its radices allow, plus the spare ones, plus what makes its teams equal. */
struct crew {
	unsigned spare_threads, teams;
};

/* A plan for the test device. */
struct plan plan_of(enum backend backend, const unsigned columns[3], unsigned middle, const unsigned rows[3],
		    struct crew crew);
