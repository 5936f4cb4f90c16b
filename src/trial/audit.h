/* audit.h - holds one row of a production launch against GMP, to catch a device that goes bad in mid run. */
#pragma once
#include "trial/launch.h"

/* A row, as the device was given it. */
struct audited_row {
	uint64_t exponent;
	enum backend backend;
	struct progression candidates;
	uint32_t primes;
};

struct audit;

struct audited_row audited_row_of(const struct batch *batch, size_t row, enum backend backend);

/* Sieves the row on the host, which can go on while the device still works. */
struct audit *audit_new(struct audited_row row, const struct sieve *sieve);
void audit_free(struct audit *audit); /* Accepts NULL. */

/* -EIO unless the probe has the same sieve, has tested as many candidates as survive it, and has GMP's residues. */
int audit_judge(const struct audit *audit, const struct probe *probe);
