#include "trial/host.h"

#include "common/wide.h"

void host_sieve(struct progression candidates, const uint32_t *primes, uint32_t prime_count, bool *struck)
{
	mpz_t inverse, modulus;

	mpz_inits(inverse, modulus, NULL);
	memset(struck, 0, candidates.length);
	for (uint32_t i = 0; i < prime_count; i++) {
		const uint64_t prime = primes[i];

		mpz_set_ui(modulus, prime);
		mpz_set_ui(inverse, candidates.stride % prime);
		if (!mpz_invert(inverse, inverse, modulus))
			continue; /* a prime of the wheel, or p, divides no candidate */

		const uint64_t first = (prime - (uint64_t)(candidates.first % prime)) * mpz_get_ui(inverse) % prime;

		for (uint64_t j = first; j < candidates.length; j += prime)
			struck[j] = true;
	}
	mpz_clears(inverse, modulus, NULL);
}

static void test_row(struct batch *batch, size_t index, const struct sieve *sieve, bool *struck)
{
	const struct row row = batch->rows.items[index];
	const struct segment *segment = &batch->segments.items[row.segment];
	const struct progression candidates = batch_row(batch, index);
	mpz_t two, q, power;

	host_sieve(candidates, sieve->primes, segment->primes, struck);
	mpz_init_set_ui(two, 2);
	mpz_inits(q, power, NULL);
	for (uint32_t j = 0; j < candidates.length; j++) {
		if (struck[j])
			continue;
		u128_to_mpz(q, candidates.first + j * candidates.stride);
		mpz_powm_ui(power, two, segment->exponent, q);
		if (mpz_cmp_ui(power, 1) == 0)
			*vector_push(&batch->hits) = (struct hit){ row.segment, row.offset + j * segment->wheel };
	}
	mpz_clears(two, q, power, NULL);
}

void host_test_batch(struct batch *batch, const struct sieve *sieve)
{
	bool *struck = xcalloc(sieve->block_bits, sizeof(*struck));

	for (size_t row = 0; row < batch->rows.count; row++)
		test_row(batch, row, sieve, struck);
	free(struck);
}
