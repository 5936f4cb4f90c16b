/* The baseline for a CPU device: mpz_powm on the candidates that its sieve leaves, on every core. The sieve is not
 * timed. Prints GHz-days per day.
 *
 * Usage: trial_gmp EXPONENT LEVEL SECONDS */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "arith/candidates.h"
#include "common/wide.h"
#include "trial/host.h"
#include "trial/outfit.h"
#include "trial/trial.h"

enum {
	BLOCK_BITS = 1 << 18
};

static uint64_t exponent;
static double seconds;
static VECTOR(u128) survivors;

/* Fills survivors from the first row of a full segment, and returns the credit for each. */
static double sieve_one_row(unsigned level)
{
	struct sieve sieve;
	struct batch batch = { 0 };
	bool *struck = xcalloc(BLOCK_BITS, sizeof(*struck));
	const u128 k = first_k_from_bits(exponent, level);

	sieve_init(&sieve, BLOCK_BITS, CPU_SIEVE_LIMIT);

	const uint32_t length =
		batch_add(&batch, &sieve, 0x1p60, 0, exponent, k, first_k_from_bits(exponent, level + 1));
	const struct progression row = batch_row(&batch, 0);

	host_sieve(row, sieve.primes, batch.segments.items[0].primes, struck);
	for (uint32_t j = 0; j < row.length; j++)
		if (!struck[j])
			*vector_push(&survivors) = row.first + j * row.stride;

	const double credit = trial_ghz_days(exponent, k, k + length) / (double)(batch.rows.count * survivors.count);

	free(struck);
	batch_clear(&batch);
	sieve_clear(&sieve);
	return credit;
}

static void *power_for_a_while(void *ret_per_second)
{
	const double began = monotonic_seconds();
	double count = 0;
	mpz_t two, q, power;

	mpz_init_set_ui(two, 2);
	mpz_inits(q, power, NULL);
	while (monotonic_seconds() < began + seconds) {
		VECTOR_FOREACH(survivor, &survivors) {
			u128_to_mpz(q, *survivor);
			mpz_powm_ui(power, two, exponent, q);
		}
		count += (double)survivors.count;
	}
	*(double *)ret_per_second = count / (monotonic_seconds() - began);
	mpz_clears(two, q, power, NULL);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fputs("Usage: trial_gmp EXPONENT LEVEL SECONDS\n", stderr);
		return 2;
	}
	exponent = strtoull(argv[1], NULL, 10);
	seconds = strtod(argv[3], NULL);

	const double credit = sieve_one_row(strtoul(argv[2], NULL, 10));
	const long cores = sysconf(_SC_NPROCESSORS_ONLN);
	struct {
		pthread_t thread;
		double per_second;
	} *loops = xcalloc(cores, sizeof(*loops));
	double per_second = 0;

	for (long i = 0; i < cores; i++)
		if (pthread_create(&loops[i].thread, NULL, power_for_a_while, &loops[i].per_second) != 0)
			abort();
	for (long i = 0; i < cores; i++) {
		pthread_join(loops[i].thread, NULL);
		per_second += loops[i].per_second;
	}
	printf("%.3f\n", per_second * credit * 86400);
	free(loops);
	return 0;
}
