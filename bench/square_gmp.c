/* The baseline for small exponents and CPU devices: prints the microseconds of CPU time that GMP takes for a squaring
 * modulo 2^p - 1.
 *
 * Usage: square_gmp EXPONENT SECONDS */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/util.h"
#include "square/host.h"

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("Usage: square_gmp EXPONENT SECONDS\n", stderr);
		return 2;
	}

	const uint64_t p = strtoull(argv[1], NULL, 10);
	const double seconds = strtod(argv[2], NULL);
	double count = 0;
	gmp_randstate_t random;
	mpz_t value, scratch;

	gmp_randinit_default(random);
	mpz_inits(value, scratch, NULL);
	mpz_urandomb(value, random, p);

	const double began = monotonic_seconds();
	const clock_t first_tick = clock();

	do {
		mpz_mul(value, value, value);
		mersenne_reduce(value, p, scratch);
		count++;
	} while (monotonic_seconds() < began + seconds);
	printf("%.2f\n", 1e6 * (double)(clock() - first_tick) / CLOCKS_PER_SEC / count);
	mpz_clears(value, scratch, NULL);
	gmp_randclear(random);
	return 0;
}
