/* number_walk.h - the members of a number set between two places, in ascending order. */
#pragma once
#include "job/numbers.h"

struct number_walk {
	u128 place, end; /* what is left to look at */
	const struct number_range *range;
	uint64_t sieve_last; /* the end of the stretch that the sieve is in; 0 if it is in none */
	primesieve_iterator sieve;
};

/* The set must outlast the walk. */
void number_walk_begin(struct number_walk *walk, const number_set *set, u128 begin, u128 end);
/* False at the end. */
bool number_walk_next(struct number_walk *walk, u128 *ret);
void number_walk_end(struct number_walk *walk);
