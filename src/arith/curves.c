/* Two words, in Montgomery's form. GMP-ECM and FLINT are built for longer numbers: on these they take several times as
 * long. */
#include "arith/curves.h"

#include <math.h>

#include "common/wide.h"

typedef u128 element;

struct ring {
	u128 n, inverse; /* 1 / n modulo R = 2^128 */
};

#define INLINE static inline __attribute__((always_inline))

/* These take and give numbers under n. A branch on the borrow would be mispredicted every other time, and GCC 12 takes
 * three times the instructions below to do without. */
INLINE u128 subtract(u128 a, u128 b, const struct ring *ring)
{
#ifdef __x86_64__
	uint64_t low = a, high = a >> 64, n_low, n_high;

	__asm__("sub %4, %0; sbb %5, %1; sbb %2, %2; mov %2, %3; and %6, %2; and %7, %3; add %2, %0; adc %3, %1"
		: "+&r"(low), "+&r"(high), "=&r"(n_low), "=&r"(n_high)
		: "rm"((uint64_t)b), "rm"((uint64_t)(b >> 64)), "rm"((uint64_t)ring->n), "rm"((uint64_t)(ring->n >> 64))
		: "cc");
	return (u128)high << 64 | low;
#else
	return a - b + (ring->n & -(u128)(a < b));
#endif
}

INLINE u128 add(u128 a, u128 b, const struct ring *ring)
{
	return subtract(a, ring->n - b, ring);
}

/* a * b + c + d, which fits two words, in two words. */
INLINE uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t *ret_high)
{
	const u128 product = (u128)a * b;
	uint64_t low = product, high = product >> 64;

	high += __builtin_add_overflow(low, c, &low);
	high += __builtin_add_overflow(low, d, &low);
	*ret_high = high;
	return low;
}

/* The high half of a * b. */
INLINE u128 full_product(uint64_t a0, uint64_t a1, uint64_t b0, uint64_t b1, uint64_t low[2])
{
	uint64_t carry, second, third, top;

	low[0] = multiply_add(a0, b0, 0, 0, &carry);
	second = multiply_add(a1, b0, carry, 0, &third);
	low[1] = multiply_add(a0, b1, second, 0, &carry);
	third = multiply_add(a1, b1, third, carry, &top);
	return (u128)top << 64 | third;
}

/* a * b / R */
INLINE u128 multiply(u128 a, u128 b, const struct ring *ring)
{
	uint64_t low[2], unused[2];
	const u128 high = full_product(a, a >> 64, b, b >> 64, low);
	const u128 quotient = ((u128)low[1] << 64 | low[0]) * ring->inverse;

	return subtract(high, full_product(quotient, quotient >> 64, ring->n, ring->n >> 64, unused), ring);
}

static u128 element_of(mpz_t value, const mpz_t n)
{
	mpz_mul_2exp(value, value, 128);
	mpz_mod(value, value, n);
	return u128_from_mpz(value);
}

#define element_to_mpz u128_to_mpz
#include "arith/curves_method.h"

bool curves_split_two_words(mpz_t divisor, const mpz_t number)
{
	const u128 n = u128_from_mpz(number);
	struct ring ring = { n, n }; /* 1 / n to 3 bits; each Newton step doubles them */

	for (unsigned i = 0; i < 6; i++)
		ring.inverse *= 2 - n * ring.inverse;
	return try_curves(divisor, number, ring, INFINITY);
}
