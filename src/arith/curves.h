/* curves.h - Lenstra's elliptic-curve method. Each function looks for a proper divisor of an odd composite number that
 * is no perfect power and has no prime under 2^10, and tells whether it found one. */
#pragma once
#include <gmp.h>
#include <stdbool.h>

enum { CURVES_BITS_MAX = 1024 };

/* From 2^64 to 2^128. Goes on until it succeeds. */
bool curves_split_two_words(mpz_t divisor, const mpz_t number);

/* Above that. Gives up after a few seconds, in which it finds most primes of 60 bits; past CURVES_BITS_MAX, at once. */
bool curves_split_long(mpz_t divisor, const mpz_t number);
