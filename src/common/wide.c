#include "common/wide.h"

#include <assert.h>
#include <string.h>

static_assert(GMP_NUMB_BITS == 64, "two limbs make a u128");

struct u128_text u128_text(u128 value)
{
	const mp_limb_t limbs[2] = { (mp_limb_t)value, (mp_limb_t)(value >> 64) };
	char digits[sizeof(struct u128_text) + 2]; /* GMP asks for room for a sign and one digit too many */
	struct u128_text text;
	mpz_t view;

	mpz_get_str(digits, 10, mpz_roinit_n(view, limbs, 2));
	memcpy(text.digits, digits, strlen(digits) + 1);
	return text;
}

bool u128_from_text(const char *text, u128 *ret)
{
	u128 value = 0;

	if (!text || !*text)
		return false;
	for (; *text; text++)
		if (*text < '0' || *text > '9' || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *text - '0', &value))
			return false;
	*ret = value;
	return true;
}

void u128_to_mpz(mpz_t ret, u128 value)
{
	mp_limb_t *limbs = mpz_limbs_write(ret, 2);

	limbs[0] = (mp_limb_t)value;
	limbs[1] = (mp_limb_t)(value >> 64);
	mpz_limbs_finish(ret, 2);
}

u128 u128_from_mpz(const mpz_t value)
{
	assert(mpz_sgn(value) >= 0 && mpz_size(value) <= 2);
	return (u128)mpz_getlimbn(value, 1) << 64 | mpz_getlimbn(value, 0);
}

unsigned u128_bit_length(u128 value)
{
	if (value >> 64)
		return 128 - __builtin_clzll((uint64_t)(value >> 64));
	return value ? 64 - __builtin_clzll((uint64_t)value) : 0;
}
