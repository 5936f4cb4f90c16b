#include "divisors/number_walk.h"

#include <math.h>

#include "arith/candidates.h"

/* A sieve first needs the primes up to the root of its end: 60 MB of them here. Past that, and where a stretch is too
 * short to repay them, primes are found by testing. */
#define SIEVE_LIMIT (UINT64_C(1) << 54)
#define ROOT_PER_SIEVED_NUMBER 32

void number_walk_begin(struct number_walk *walk, const number_set *set, u128 begin, u128 end)
{
	*walk = (struct number_walk){ .place = begin, .end = end, .range = number_set_find(set, begin) };
	primesieve_init(&walk->sieve);
}

static void consider_sieve(struct number_walk *walk, u128 first, u128 last)
{
	const uint64_t stop = MIN(last, SIEVE_LIMIT);

	if (first < stop && (double)(stop - first) * ROOT_PER_SIEVED_NUMBER > sqrt((double)stop)) {
		primesieve_jump_to(&walk->sieve, (uint64_t)first, stop);
		walk->sieve_last = stop;
	}
}

/* Passes over the numbers from *number on, up to a member or at most to last. Leaves the last one passed. */
static bool pass_over(struct number_walk *walk, u128 *number, u128 last)
{
	if (walk->range->lone)
		return true;
	if (!walk->sieve_last)
		consider_sieve(walk, *number, last);
	if (!walk->sieve_last)
		return is_prime_u128(*number);

	const uint64_t prime = primesieve_next_prime(&walk->sieve);

	*number = MIN(prime, walk->sieve_last);
	if (prime >= walk->sieve_last)
		walk->sieve_last = 0;
	return prime == *number;
}

bool number_walk_next(struct number_walk *walk, u128 *ret)
{
	while (walk->place < walk->end) {
		if (walk->place - walk->range->place > walk->range->last - walk->range->first)
			walk->range++;

		const struct number_range *range = walk->range;
		const u128 reach = MIN(range->last - range->first, walk->end - 1 - range->place);

		*ret = range->first + (walk->place - range->place);

		const bool is_member = pass_over(walk, ret, range->first + reach);

		walk->place = range->place + (*ret - range->first) + 1;
		if (is_member)
			return true;
	}
	return false;
}

void number_walk_end(struct number_walk *walk)
{
	primesieve_free_iterator(&walk->sieve);
}
