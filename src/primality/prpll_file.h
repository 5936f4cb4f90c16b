/* prpll_file.h - reads the files in which PRPLL saves an unfinished test. A failure names the file and the cause. */
#pragma once
#include <gmp.h>

#include "common/util.h"

struct prpll_save {
	bool is_prp;
	uint64_t iteration; /* above 0, and before the last of the test */

	/* A PRP test saves not x_k = 3^(2^k) but d = x_0 * x_L * ... * x_(k-L), from which x_k = 3 * d^(2^L - 1). */
	uint64_t block;  /* L */
	uint64_t res64;  /* of x_k */
	uint64_t errors; /* failed checks so far */
};

/* Sets value to d, or for Lucas-Lehmer to s_k, reduced. */
int prpll_read_save(const char *path, uint64_t p, struct prpll_save *ret, mpz_t value);

/* A residue that is saved for the proof. */
int prpll_read_point(const char *path, uint64_t p, mpz_t value);
