#include "arith/candidates.h"

#include <inttypes.h>
#include <string.h>

#include "arith/word.h"
#include "common/failure.h"
#include "common/wide.h"

u128 first_k_from_bits(uint64_t p, unsigned bits)
{
	if (bits <= 1)
		return 1;
	/* 2kp + 1 is odd, so it is at least 2^bits exactly when kp >= 2^(bits - 1). */
	return DIVIDE_UP((u128)1 << (bits - 1), p);
}

u128 level_end_k(uint64_t p, u128 k)
{
	return first_k_from_bits(p, u128_bit_length(candidate_of_k(p, k)));
}

u128 k_ceiling(uint64_t p)
{
	/* A proper factor has a cofactor of at least 2p + 1, which is at least 2^bit_length(p). */
	return first_k_from_bits(p, (unsigned)MIN(p - u128_bit_length(p), CANDIDATE_BITS_MAX));
}

bool is_proper_divisor(uint64_t p, const mpz_t q)
{
	if (mpz_cmp_ui(q, 1) <= 0 || mpz_sizeinbase(q, 2) >= p)
		return false;

	mpz_t power;

	mpz_init_set_ui(power, 2);
	mpz_powm_ui(power, power, p, q);
	const bool divides = mpz_cmp_ui(power, 1) == 0;
	mpz_clear(power);
	return divides;
}

int proper_divisor_parse(uint64_t p, const char *text, mpz_t ret)
{
	enum { DIGITS_MAX = 2000 }; /* bounds the time of one check; no factoring method comes near it */

	if (text && strlen(text) > DIGITS_MAX)
		return fail(-EBADMSG, "'%.20s...' is longer than the %d digits that a factor may have", text,
			    DIGITS_MAX);
	if (!text || mpz_set_str(ret, text, 10) < 0 || !is_proper_divisor(p, ret))
		return fail(-EBADMSG, "'%.60s' is not a factor of M%" PRIu64, text ?: "", p);
	return 0;
}

bool is_prime(const mpz_t number)
{
	return mpz_probab_prime_p(number, 24) > 0; /* GMP adds Miller-Rabin rounds only past 24 */
}

bool is_prime_u128(u128 number)
{
	const mp_limb_t limbs[] = { (mp_limb_t)number, (mp_limb_t)(number >> 64) };
	mpz_t view;

	return limbs[1] == 0 ? word_is_prime(limbs[0]) : is_prime(mpz_roinit_n(view, limbs, 2));
}
