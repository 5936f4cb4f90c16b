/* smooth.h - the host's part of P-1: the exponent of the first stage, and the way from a result to prime factors. */
#pragma once
#include "search/report.h"

/* 2p * lcm(1, ... b1). */
void smooth_exponent(mpz_t ret, uint64_t p, uint64_t b1);

/* Reports the primes of gcd(value, Mp / known), where value comes from P-1 with these bounds, and known divides Mp.
 * Mp itself is never reported. */
int smooth_factors(struct report *report, uint64_t p, const mpz_t value, const mpz_t known, uint64_t b1, uint64_t b2);
