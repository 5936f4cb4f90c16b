/* candidates.h - the possible factors q = 2kp + 1 of Mp = 2^p - 1, by k and by bit level. 2 <= p < 2^63 throughout. */
#pragma once
#include <gmp.h>

#include "common/util.h"

enum { CANDIDATE_BITS_MAX = 128 }; /* q < 2^128 */

#define EXPONENT_MAX ((UINT64_C(1) << 63) - 1)

/* 2kp + 1, for k < first_k_from_bits(p, CANDIDATE_BITS_MAX). */
static inline u128 candidate_of_k(uint64_t p, u128 k)
{
	return 2 * k * p + 1;
}

/* The least k >= 1 with 2kp + 1 >= 2^bits, for bits <= CANDIDATE_BITS_MAX. */
u128 first_k_from_bits(uint64_t p, unsigned bits);

/* The least k past the bit level of k. */
u128 level_end_k(uint64_t p, u128 k);

/* A k from which on no candidate below 2^128 is a proper factor of Mp. */
u128 k_ceiling(uint64_t p);

/* Whether 1 < q < Mp and q divides Mp. */
bool is_proper_divisor(uint64_t p, const mpz_t q);
/* Reads a decimal number of which that holds. text may be NULL. -EBADMSG for any other, or an overlong one. */
int proper_divisor_parse(uint64_t p, const char *text, mpz_t ret);

/* Baillie-PSW: exact below 2^64, with no known exception above. */
bool is_prime(const mpz_t number);
bool is_prime_u128(u128 number);
