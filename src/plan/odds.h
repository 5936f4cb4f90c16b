/* odds.h - how likely a factor of Mp is to turn up, and the P-1 bounds that make the most of it.
 *
 * The model: the bit level below 2^b holds a factor 2kp + 1 with a chance of 1 / b, and k is as often smooth as any
 * number of its size. */
#pragma once
#include "primality/pm1.h"

/* Dickman's function: the share of the numbers up to n that have no prime factor above n^(1/u). */
double dickman_rho(double u);

/* That there is a factor from 2^low_bits to 2^high_bits which P-1 with these bounds, if they are not 0, has missed. */
double trial_chance(uint64_t p, unsigned low_bits, unsigned high_bits, struct pm1_bounds tried);

/* That P-1 finds a factor, when none is below 2^depth. */
double pm1_chance(uint64_t p, unsigned depth, struct pm1_bounds bounds);

/* That Mp is prime, when no factor is below 2^depth. */
double prime_chance(uint64_t p, unsigned depth);

/* The bounds for which the expected saving exceeds the cost by most, or falls short of it by least, when a factor is
 * worth that many squarings. A b2 other than 0 is taken as given. */
struct pm1_bounds pm1_best_bounds(uint64_t p, unsigned depth, double worth, uint64_t b2);
