#include "primality/fermat.h"

#include "primality/residue.h"

/* With Mp = F C, 3^(Mp - 1) = 3^(F - 1) mod C if C is prime. */
static bool cofactor_passes(const mpz_t residue, const mpz_t known, uint64_t p)
{
	mpz_t power;

	mpz_init_set_ui(power, 1);
	for (size_t bit = mpz_sizeinbase(known, 2); bit-- > 0;) {
		mpz_mul(power, power, power);
		if (bit > 0 && mpz_tstbit(known, bit)) /* F is odd, so F - 1 is F without its lowest bit. */
			mpz_mul_ui(power, power, 3);
		residue_reduce(power, p);
	}
	mpz_sub(power, power, residue);

	const bool passes = residue_vanishes(power, known, p);

	mpz_clear(power);
	return passes;
}

json_t *fermat_verdict(const mpz_t last, uint64_t p, const json_t *known_factors)
{
	mpz_t residue, known;

	mpz_init(known);
	factors_multiple(known, known_factors);
	mpz_init_set_ui(residue, 1); /* M2 is the base itself, and prime. */
	if (p > 2) {
		mpz_set(residue, last);
		residue_divide_by_three(residue, p);
		residue_divide_by_three(residue, p);
	}

	json_t *verdict = json_pack("{s:s, s:s, s:o*, s:o, s:i, s:o}", "worktype", "PRP-3", "status",
				    cofactor_passes(residue, known, p) ? "P" : "C", "known-factors",
				    json_deep_copy(known_factors), "res64", residue_hex(residue, 64), "residue-type",
				    known_factors ? 5 : 1, "res2048", residue_hex(residue, 2048));

	mpz_clears(residue, known, NULL);
	return verdict;
}
