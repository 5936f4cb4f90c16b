#include "trial/batch.h"

#include <assert.h>
#include <primesieve.h>

#include "arith/candidates.h"
#include "common/wide.h"
#include "trial/device_sieve.h"

enum {
	WHEEL_MAX = 4620,
	FULL_TABLES_MAX = 24, /* enough for a slice of the default length on the fastest card */
	/* A prime repays its place in the table up to about this fraction of the segment's length. */
	LENGTH_PER_SIEVE_LIMIT = 128,
	ROW_COST = 4096, /* besides its bits and its primes, which cost 1 each */
};

static_assert((WHEEL_MAX / 4 + 1LL) * SIEVE_LIMIT_MAX < 1LL << 31, "the sieve's fractions must be exact");

/* Modulo 4, two classes of k make q = 1 or 7 modulo 8. Each further prime takes out the class that it divides. */
static const struct wheel {
	uint32_t size, classes;
} wheels[] = { { 4, 2 }, { 12, 4 }, { 60, 16 }, { 420, 96 }, { WHEEL_MAX, 960 } };

/* For each q modulo 2 * WHEEL_MAX, how many of the wheels it passes. */
static uint8_t wheels_passed[2 * WHEEL_MAX];

__attribute__((constructor)) static void fill_wheels_passed(void)
{
	for (uint32_t q = 0; q < ARRAY_LENGTH(wheels_passed); q++) {
		uint8_t passed = q % 8 == 1 || q % 8 == 7;

		while (passed > 0 && passed < ARRAY_LENGTH(wheels) &&
		       q % (wheels[passed].size / wheels[passed - 1].size) != 0)
			passed++;
		wheels_passed[q] = passed;
	}
}

void sieve_init(struct sieve *sieve, uint32_t block_bits, uint32_t limit)
{
	size_t count;
	uint32_t *primes = primesieve_generate_primes(3, limit, &count, UINT32_PRIMES);

	assert(limit <= SIEVE_LIMIT_MAX && (uint64_t)block_bits * WHEEL_MAX <= UINT32_MAX);
	if (!primes)
		abort(); /* out of memory */
	*sieve = (struct sieve){ block_bits, primes, count };
}

void sieve_clear(struct sieve *sieve)
{
	primesieve_free(sieve->primes);
}

size_t batch_entries_max(const struct sieve *sieve)
{
	return (size_t)FULL_TABLES_MAX * sieve->prime_count;
}

/* Full rows are the cheapest, so a long range goes in whole turns of the largest wheel that the budget allows. */
static uint32_t segment_length(const struct sieve *sieve, double budget, u128 wanted)
{
	const struct wheel *wheel = wheels + ARRAY_LENGTH(wheels) - 1;

	while (wheel > wheels && (double)wheel->classes * sieve->block_bits > budget)
		wheel--;
	return MIN(wanted, wheel->size * sieve->block_bits);
}

static size_t smallest_wheel(const struct sieve *sieve, uint32_t length)
{
	size_t wheel = 0;

	while (wheels[wheel].size * sieve->block_bits < length)
		wheel++;
	return wheel;
}

static void add_rows(struct batch *batch, struct segment *segment, size_t wheel)
{
	const uint32_t period = ARRAY_LENGTH(wheels_passed), step = 2 * segment->exponent % period;
	uint32_t q = candidate_of_k(segment->exponent, segment->k_begin) % period;

	for (uint32_t offset = 0; offset < MIN(segment->wheel, segment->length); offset++) {
		if (wheels_passed[q] > wheel)
			*vector_push(&batch->rows) = (struct row){ batch->segments.count, offset };
		q += q + step < period ? step : step - period;
	}
	segment->rows = batch->rows.count - segment->first_row;
}

uint32_t batch_add(struct batch *batch, const struct sieve *sieve, double budget, size_t item, uint64_t p, u128 k_begin,
		   u128 k_end)
{
	const double weight = u128_bit_length(p) / 32.0; /* a power costs about a squaring for each bit */
	const uint32_t length = segment_length(sieve, budget / weight, k_end - k_begin);
	const size_t wheel = smallest_wheel(sieve, length);
	/* Primes from the first candidate up would strike themselves. */
	const uint32_t primes = count_primes_below(sieve->primes, sieve->prime_count,
						   MIN(candidate_of_k(p, k_begin), length / LENGTH_PER_SIEVE_LIMIT));
	const double cost = wheels[wheel].classes * (weight * length / wheels[wheel].size + ROW_COST + primes);

	if (batch->segments.count > 0 &&
	    (batch->segments.count == BATCH_SEGMENTS_MAX || batch->rows.count + wheels[wheel].size > BATCH_ROWS_MAX ||
	     batch->entries + primes > batch_entries_max(sieve) || batch->cost + cost > budget))
		return 0;

	struct segment segment = {
		.k_begin = k_begin,
		.exponent = p,
		.item = item,
		.length = length,
		.wheel = wheels[wheel].size,
		.first_row = batch->rows.count,
		.first_entry = batch->entries,
		.primes = primes,
		.repeating = MIN(primes, count_primes_below(sieve->primes, sieve->prime_count,
							    DIVIDE_UP(length, wheels[wheel].size))),
	};

	add_rows(batch, &segment, wheel);
	*vector_push(&batch->segments) = segment;
	batch->entries += primes;
	batch->cost += cost;
	return length;
}

struct progression batch_row(const struct batch *batch, size_t row)
{
	const uint32_t offset = batch->rows.items[row].offset;
	const struct segment *segment = &batch->segments.items[batch->rows.items[row].segment];

	return (struct progression){ candidate_of_k(segment->exponent, segment->k_begin + offset),
				     (u128)2 * segment->exponent * segment->wheel,
				     DIVIDE_UP(segment->length - offset, segment->wheel) };
}

void batch_reset(struct batch *batch)
{
	batch->segments.count = batch->rows.count = batch->hits.count = 0;
	batch->entries = 0;
	batch->cost = 0;
}

void batch_clear(struct batch *batch)
{
	vector_free(&batch->segments);
	vector_free(&batch->rows);
	vector_free(&batch->hits);
}
