/* jacobi.h - the check of a Lucas-Lehmer value.
 *
 * s_1 - 2 = 12 and s_(i+1) - 2 = (s_i - 2) * s_(i-1)^2, so for i >= 1 the Jacobi symbol of s_i - 2 is that of 3, modulo
 * any odd number coprime to it. An error turns it with a chance of one half, and it then stays turned. */
#pragma once
#include <gmp.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether value can be s_i mod Mp for some i >= 1. Sets divisor to gcd(value - 2, Mp), which on success is 1 or a
 * proper divisor. Takes as long as about 50 squarings. */
bool jacobi_check(const mpz_t value, uint64_t p, mpz_t divisor);

/* Whether value is 0, -2 or 2: the path of a buffer that was wiped. No test meets these before its last step. */
bool is_stuck(const mpz_t value, uint64_t p);
