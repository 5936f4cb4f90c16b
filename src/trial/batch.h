/* batch.h - the work of one launch: windows of k, each cut by a wheel into rows that fit a sieve block.
 *
 * A window is tested in all of its classes at once, so what a finished batch has covered is plain ranges of k. */
#pragma once
#include "common/vector.h"

enum {
	/* No sieve strikes by a larger prime. It keeps kernels/trial/sieve.cl exact on the largest wheel. */
	SIEVE_LIMIT_MAX = 1800000,
	BATCH_SEGMENTS_MAX = 4096,
	BATCH_ROWS_MAX = 32768,
};

/* The sieve that a batch is cut for. */
struct sieve {
	uint32_t block_bits;
	uint32_t *primes; /* from 3 up */
	uint32_t prime_count;
};

/* k_begin <= k < k_begin + length for one exponent. */
struct segment {
	u128 k_begin;
	uint64_t exponent;
	size_t item;
	uint32_t length, wheel;
	uint32_t first_row, rows;
	uint32_t first_entry, primes; /* its sieve table: one entry for each of the sieve's first primes */
	uint32_t repeating;           /* of those, how many can strike a row more than once */
};

/* The k of a segment that are k_begin + offset modulo its wheel. */
struct row {
	uint16_t segment, offset;
};

/* A candidate that passed as a divisor: k = k_begin + offset. */
struct hit {
	uint32_t segment, offset;
};

/* A zeroed batch is empty. */
struct batch {
	VECTOR(struct segment) segments;
	VECTOR(struct row) rows;
	VECTOR(struct hit) hits; /* filled by whoever tests the batch */
	uint32_t entries;
	double cost; /* in sieved bits of a 32-bit exponent */
};

/* The candidates first + j * stride of a row, for j < length. */
struct progression {
	u128 first, stride;
	uint32_t length;
};

/* limit <= SIEVE_LIMIT_MAX. */
void sieve_init(struct sieve *sieve, uint32_t block_bits, uint32_t limit);
void sieve_clear(struct sieve *sieve);

/* The most table entries that a batch has. */
size_t batch_entries_max(const struct sieve *sieve);

/* Adds a segment that starts at k_begin and ends by k_end, and returns its length. Returns 0 if the batch is full or
 * has used up its budget, but never for an empty one. */
uint32_t batch_add(struct batch *batch, const struct sieve *sieve, double budget, size_t item, uint64_t p, u128 k_begin,
		   u128 k_end);

struct progression batch_row(const struct batch *batch, size_t row);

/* Empties the batch, and keeps its memory. */
void batch_reset(struct batch *batch);
void batch_clear(struct batch *batch);
