/* The baseline for a CPU device: mpz_powm on the candidates that its sieve leaves. The sieve is not timed. Prints the
 * values of k that this covers in a second of CPU time.
 *
 * Usage: trial_gmp EXPONENT FIRST_K SECONDS */
#include <stdio.h>
#include <time.h>

#include "common/wide.h"
#include "trial/host.h"
#include "trial/outfit.h"

enum { BLOCK_BITS = 1 << 18 };

typedef VECTOR(u128) candidate_list;

/* Lists the survivors of one row of a full segment, and returns the row's share of its k. */
static double sieve_one_row(uint64_t p, u128 k, candidate_list *survivors)
{
	static bool struck[BLOCK_BITS];
	struct sieve sieve;
	struct batch batch = { 0 };

	sieve_init(&sieve, BLOCK_BITS, CPU_SIEVE_LIMIT);

	const uint32_t length = batch_add(&batch, &sieve, 0x1p60, 0, p, k, U128_MAX);
	const double share = (double)length / (double)batch.rows.count;
	const struct progression row = batch_row(&batch, 0);

	host_sieve(row, sieve.primes, batch.segments.items[0].primes, struck);
	for (uint32_t j = 0; j < row.length; j++)
		if (!struck[j])
			*vector_push(survivors) = row.first + j * row.stride;
	batch_clear(&batch);
	sieve_clear(&sieve);
	return share;
}

static double cpu_seconds(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
	candidate_list survivors = { 0 };
	u128 k;

	if (argc != 4 || !u128_from_text(argv[2], &k)) {
		fputs("Usage: trial_gmp EXPONENT FIRST_K SECONDS\n", stderr);
		return 2;
	}

	const uint64_t p = strtoull(argv[1], NULL, 10);
	const double k_per_row = sieve_one_row(p, k, &survivors), began = cpu_seconds();
	unsigned rows = 0;
	mpz_t two, q, power;

	mpz_init_set_ui(two, 2);
	mpz_inits(q, power, NULL);
	for (; cpu_seconds() < began + strtod(argv[3], NULL); rows++)
		VECTOR_FOREACH(survivor, &survivors) {
			u128_to_mpz(q, *survivor);
			mpz_powm_ui(power, two, p, q);
		}
	printf("%.0f\n", rows * k_per_row / (cpu_seconds() - began));
	mpz_clears(two, q, power, NULL);
	vector_free(&survivors);
	return 0;
}
