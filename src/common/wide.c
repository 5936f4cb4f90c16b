#include "common/wide.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

static_assert(GMP_NUMB_BITS == 64, "two limbs make a u128");

#define EIGHT_DIGITS 100000000
#define ZEROS UINT64_C(0x3030303030303030)

/* The digits of a value under 10^8, one to a byte, the first lowest. Each line halves all the groups at once:
 * 10486 / 2^20 divides by 100 below 10^4, and 103 / 2^10 by 10 below 100. */
static uint64_t spread_digits(uint64_t value)
{
	const uint64_t fours = value / 10000 | value % 10000 << 32;
	const uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
	const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	const uint64_t tens = twos * 103 >> 10 & 0xf000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *out, uint64_t digits, unsigned skipped)
{
	const uint64_t bytes = htole64((digits + ZEROS) >> 8 * skipped);

	memcpy(out, &bytes, sizeof(bytes));
	return out + sizeof(bytes) - skipped;
}

/* A listing prints tens of millions of numbers a second, several times what printf or GMP can. */
char *u128_write(char *out, u128 value)
{
	uint64_t groups[4];
	size_t count = 0;

	for (; value > UINT64_MAX; value /= EIGHT_DIGITS)
		groups[count++] = value % EIGHT_DIGITS;

	uint64_t head = value;

	for (; head >= EIGHT_DIGITS; head /= EIGHT_DIGITS)
		groups[count++] = head % EIGHT_DIGITS;
	head = spread_digits(head);
	out = put_digits(out, head, head ? __builtin_ctzll(head) / 8 : 7);
	while (count > 0)
		out = put_digits(out, spread_digits(groups[--count]), 0);
	return out;
}

struct u128_text u128_text(u128 value)
{
	struct u128_text text;

	*u128_write(text.digits, value) = '\0';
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
