#include "arith/perfect.h"

#include <gmp.h>
#include <math.h>

/* The logarithm is off by less than 1e-9. */
uint64_t perfect_number_digits(uint64_t p)
{
	return (uint64_t)floorl((long double)(2 * p - 1) * log10l(2) + log10l(1 - exp2l(-(long double)p))) + 1;
}

void perfect_number_print(FILE *out, uint64_t p)
{
	mpz_t number;

	mpz_init(number);
	mpz_setbit(number, p);
	mpz_sub_ui(number, number, 1);
	mpz_mul_2exp(number, number, p - 1);
	mpz_out_str(out, 10, number);
	mpz_clear(number);
}
