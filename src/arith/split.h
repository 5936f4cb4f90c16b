/* split.h - breaks a number into primes. */
#pragma once
#include <gmp.h>

#include "common/vector.h"

struct part {
	mpz_t value;
	bool composite; /* too hard to split */
};

typedef VECTOR(struct part) part_list;

/* Appends the factors of number >= 1, with repeats, in no order. Below 2^128 all are prime, within a fraction of a
 * second. Above, the effort is bounded by a few seconds for each part, and what resists is marked composite. */
void split_number(const mpz_t number, part_list *parts);

void part_list_free(part_list *parts);
