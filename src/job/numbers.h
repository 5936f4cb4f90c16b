/* numbers.h - sets of numbers under 2^128: lone ones, and ranges that stand for their primes.
 *
 * Laid end to end, the ranges give every number in them, prime or not, a place, counted from 1. Progress through a set
 * is stated in places, so it can be cut anywhere. */
#pragma once
#include "job/exponents.h"

struct number_range {
	u128 first, last;
	u128 place; /* of first */
	bool lone;
};

/* Ascending, disjoint and placed once number_set_normalize has run. A zeroed set is empty. */
typedef VECTOR(struct number_range) number_set;

/* Takes odd numbers, and ranges for their odd primes. */
struct item_sink number_set_sink(number_set *set);
void number_set_add_exponents(number_set *set, const exponent_set *exponents);
void number_set_normalize(number_set *set);

/* The place past the last. The set must not be empty. */
u128 number_set_end(const number_set *set);
/* The range that holds a place before the end. */
const struct number_range *number_set_find(const number_set *set, u128 place);
/* The set in the job grammar; the caller frees it. */
char *number_set_text(const number_set *set);
