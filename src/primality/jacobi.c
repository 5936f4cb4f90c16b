#include "primality/jacobi.h"

#include "primality/residue.h"

bool jacobi_check(const mpz_t value, uint64_t p, mpz_t divisor)
{
	mpz_t modulus, number;

	mpz_inits(modulus, number, NULL);
	mersenne_number(modulus, p);
	mpz_sub_ui(number, value, 2);
	mpz_set_ui(divisor, 1);

	int symbol = mpz_jacobi(number, modulus);

	if (symbol == 0 && mpz_sgn(number) != 0) { /* The sequence has met a factor; the cofactor still checks it. */
		mpz_gcd(divisor, number, modulus);
		mpz_divexact(modulus, modulus, divisor);
		symbol = mpz_jacobi(number, modulus);
	}

	const bool sound = symbol == mpz_ui_kronecker(3, modulus);

	mpz_clears(modulus, number, NULL);
	return sound;
}

bool is_stuck(const mpz_t value, uint64_t p)
{
	/* -2 is all ones but bit 1. */
	return mpz_sgn(value) == 0 || mpz_cmp_ui(value, 2) == 0 ||
	       (!mpz_tstbit(value, 1) && mpz_popcount(value) == p - 1);
}
