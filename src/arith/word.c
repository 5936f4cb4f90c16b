#include "arith/word.h"

#include <assert.h>
#include <primesieve.h>
#include <pthread.h>
#include <sys/types.h> /* uint, ulong */

/* What the kernel source expects of OpenCL C. */
#define GROUP 1
#define INLINE static inline __attribute__((always_inline))
#define global
#define clz __builtin_clzl

#include "../kernels/divisors/word.cl"

static_assert(FACTORS_MAX == WORD_FACTORS_MAX, "callers leave room for every factor");

static small_prime table[TRIAL_PRIMES];

static void fill_table(void)
{
	uint64_t *primes = primesieve_generate_n_primes(TRIAL_PRIMES, 3, UINT64_PRIMES);

	for (size_t i = 0; i < TRIAL_PRIMES; i++)
		table[i] = (small_prime){ primes[i], word_modulus_of(primes[i]).inverse, UINT64_MAX / primes[i] };
	primesieve_free(primes);
}

static const small_prime *small_primes(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_table);
	return table;
}

bool word_is_prime(uint64_t number)
{
	if (number % 2 == 0 || number == 1)
		return number == 2;

	const small_prime *smalls = small_primes();

	for (size_t i = 0; i < TRIAL_PRIMES; i++)
		if (is_multiple(number, smalls[i]))
			return number == smalls[i].prime;
	return is_rough_prime(number);
}

unsigned word_factor(uint64_t number, uint64_t primes[WORD_FACTORS_MAX])
{
	return prime_factors(number, small_primes(), primes);
}

uint64_t word_order(uint64_t number)
{
	return order_of_two(number, small_primes());
}

const void *word_small_primes(size_t *ret_bytes)
{
	*ret_bytes = sizeof(table);
	return small_primes();
}
