/* word.h - primes, factors and orders of 2 for numbers under 2^64, in a few microseconds. All of it is exact. */
#pragma once
#include "common/util.h"

enum { WORD_FACTORS_MAX = 64 };

bool word_is_prime(uint64_t number);

/* Lists the primes of number >= 1, with repeats, in no order. Returns how many. */
unsigned word_factor(uint64_t number, uint64_t primes[WORD_FACTORS_MAX]);

/* The least e >= 1 with 2^e = 1 modulo an odd number. */
uint64_t word_order(uint64_t number);

/* The table of small primes that kernels/divisors/word.cl needs on a device. */
const void *word_small_primes(size_t *ret_bytes);
