/* Montgomery's curves By^2 = x^3 + Ax^2 + x in (X : Z), with Suyama's parameters, and a second stage by baby and giant
 * steps. GMP-ECM and FLINT are built for longer numbers: on these they take several times as long. */
#include "arith/curves.h"

#include <primesieve.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/wide.h"

enum {
	FIRST_SIGMA = 6,
	FIRST_B1 = 60,
	LAST_B1 = 6000, /* suits factors of 64 bits */
	B1_GROWTH_PERCENT = 12,
	B2_PER_B1 = 50,
	GIANT = 210,
	BABIES = 24, /* the numbers under GIANT / 2 that are prime to it */
	GIANTS_MAX = LAST_B1 * B2_PER_B1 / GIANT + 1,
};

struct ring {
	u128 n, inverse; /* 1 / n modulo R = 2^128 */
};

struct point {
	u128 x, z;
};

struct curve {
	struct ring ring;
	u128 a24; /* (A + 2) / 4 */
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

INLINE struct point twice(struct point p, const struct curve *curve)
{
	const struct ring *ring = &curve->ring;
	const u128 sum = add(p.x, p.z, ring), difference = subtract(p.x, p.z, ring);
	const u128 s = multiply(sum, sum, ring), d = multiply(difference, difference, ring), t = subtract(s, d, ring);

	return (struct point){ multiply(s, d, ring), multiply(t, add(d, multiply(curve->a24, t, ring), ring), ring) };
}

/* p + q, given that p - q is (x : 1). */
INLINE struct point sum_over_x(struct point p, struct point q, u128 x, const struct ring *ring)
{
	const u128 u = multiply(subtract(p.x, p.z, ring), add(q.x, q.z, ring), ring);
	const u128 v = multiply(add(p.x, p.z, ring), subtract(q.x, q.z, ring), ring);
	const u128 s = add(u, v, ring), d = subtract(u, v, ring);

	return (struct point){ multiply(s, s, ring), multiply(x, multiply(d, d, ring), ring) };
}

/* p + q, given p - q. */
static struct point sum_of(struct point p, struct point q, struct point difference, const struct ring *ring)
{
	const struct point sum = sum_over_x(p, q, difference.x, ring);

	return (struct point){ multiply(sum.x, difference.z, ring), sum.z };
}

/* Bit i of pairs[g] is set if g * GIANT lies at a distance of baby_steps[i] from a prime. */
static unsigned baby_steps[BABIES];
static uint32_t pairs[GIANTS_MAX + 1];
static uint32_t *small_primes; /* to past LAST_B1 */

static void fill_tables(void)
{
	uint32_t bit_of[GIANT / 2 + 1] = { 0 };
	size_t count;

	for (unsigned step = 1, i = 0; step < GIANT / 2; step += 2)
		if (step % 3 && step % 5 && step % 7) {
			bit_of[step] = 1U << i;
			baby_steps[i++] = step;
		}
	small_primes = primesieve_generate_primes(2, GIANTS_MAX * GIANT, &count, UINT32_PRIMES);
	for (size_t i = 0; i < count; i++) {
		const uint32_t prime = small_primes[i], g = (prime + GIANT / 2) / GIANT;

		pairs[g] |= bit_of[prime > g * GIANT ? prime - g * GIANT : g * GIANT - prime];
	}
}

/* Multiplies a point whose Z is 1 by every prime power up to b1. */
static struct point first_stage(struct point p, uint64_t b1, const struct curve *curve)
{
	struct point ladder[2] = { p, twice(p, curve) };
	mpz_t factor;

	mpz_init_set_ui(factor, 1);
	for (const uint32_t *prime = small_primes; *prime <= b1; prime++)
		for (uint64_t power = *prime; power <= b1; power *= *prime)
			mpz_mul_ui(factor, factor, *prime);
	for (size_t left = mpz_sizeinbase(factor, 2) - 1; left-- > 0;) {
		const int bit = mpz_tstbit(factor, left);
		const struct point doubled = ladder[bit], other = ladder[!bit];

		ladder[!bit] = sum_over_x(doubled, other, p.x, &curve->ring);
		ladder[bit] = twice(doubled, curve);
	}
	mpz_clear(factor);
	return ladder[0];
}

/* Multiplies each X by the Z of all the other points, so that they can be compared. Returns the common Z. */
static u128 level(struct point *points, size_t count, const struct ring *ring)
{
	u128 product = 1;

	for (size_t i = 0; i < count; i++) {
		points[i].x = multiply(points[i].x, product, ring);
		product = multiply(product, points[i].z, ring);
	}

	u128 later = 1;

	for (size_t i = count; i-- > 0;) {
		points[i].x = multiply(points[i].x, later, ring);
		later = multiply(later, points[i].z, ring);
	}
	return product;
}

/* A multiple of each prime of n modulo which the order of p is a prime up to b2. Points G and B have the same X / Z
 * when G + B or G - B is the neutral point. */
static u128 second_stage(struct point p, uint64_t b2, const struct curve *curve)
{
	const struct ring *ring = &curve->ring;
	const struct point p2 = twice(p, curve);
	const size_t last_giant = MAX(b2 / GIANT, 2);
	struct point *babies = xcalloc(BABIES + last_giant, sizeof(*babies)), *giants = babies + BABIES - 1;
	struct point before = p, odd = p;

	for (unsigned step = 1, i = 0; i < BABIES; step += 2) {
		const struct point next = sum_of(odd, p2, before, ring);

		if (step == baby_steps[i])
			babies[i++] = odd;
		before = odd;
		odd = next;
	}
	giants[1] = twice(odd, curve); /* The last baby is GIANT / 2 - 2. */
	giants[2] = twice(giants[1], curve);
	for (size_t g = 3; g <= last_giant; g++)
		giants[g] = sum_of(giants[g - 1], giants[1], giants[g - 2], ring);

	u128 gathered = level(babies, BABIES + last_giant, ring), other = 1; /* two, so that their products overlap */

	for (size_t g = 1; g <= last_giant; g++)
		for (uint32_t left = pairs[g]; left != 0; left &= left - 1) {
			const u128 next =
				multiply(other, subtract(giants[g].x, babies[__builtin_ctz(left)].x, ring), ring);

			other = gathered;
			gathered = next;
		}
	free(babies);
	return multiply(gathered, other, ring);
}

/* numerator / denominator * R modulo n; both are spoilt. Should there be no inverse, the curve is a useless one, but a
 * GCD never gives a false divisor. */
static u128 fraction(mpz_t numerator, mpz_t denominator, const mpz_t n)
{
	mpz_invert(denominator, denominator, n);
	mpz_mul(numerator, numerator, denominator);
	mpz_mul_2exp(numerator, numerator, 128);
	mpz_mod(numerator, numerator, n);
	return u128_from_mpz(numerator);
}

/* With u = sigma^2 - 5 and v = 4 sigma, x = u^3 / v^3 and (A + 2) / 4 = (v - u)^3 (3u + v) / (16 u^3 v). */
static struct point choose_curve(long sigma, const mpz_t n, struct curve *curve)
{
	const long u = sigma * sigma - 5, v = 4 * sigma;
	mpz_t numerator, denominator;

	mpz_init_set_si(numerator, v - u);
	mpz_pow_ui(numerator, numerator, 3);
	mpz_mul_ui(numerator, numerator, 3 * u + v);
	mpz_init(denominator);
	mpz_ui_pow_ui(denominator, u, 3);
	mpz_mul_ui(denominator, denominator, 16 * v);
	curve->a24 = fraction(numerator, denominator, n);
	mpz_ui_pow_ui(numerator, u, 3);
	mpz_ui_pow_ui(denominator, v, 3);

	const struct point point = { fraction(numerator, denominator, n), -curve->ring.n % curve->ring.n };

	mpz_clears(numerator, denominator, NULL);
	return point;
}

static u128 common_divisor(u128 value, const mpz_t n, mpz_t scratch)
{
	u128_to_mpz(scratch, value);
	mpz_gcd(scratch, scratch, n);
	return u128_from_mpz(scratch);
}

/* B1 starts low and grows slowly, because a curve that is too strong finds every factor at once. */
u128 curves_find_divisor(u128 number)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct curve curve = { { number, number } }; /* 1 / n to 3 bits; each Newton step doubles them */
	u128 divisor = 1;
	mpz_t n, scratch;

	pthread_once(&once, fill_tables);
	for (unsigned i = 0; i < 6; i++)
		curve.ring.inverse *= 2 - number * curve.ring.inverse;
	mpz_inits(n, scratch, NULL);
	u128_to_mpz(n, number);
	for (long sigma = FIRST_SIGMA, b1 = FIRST_B1; divisor == 1 || divisor == number; sigma++) {
		const struct point start = choose_curve(sigma, n, &curve), point = first_stage(start, b1, &curve);

		divisor = common_divisor(point.z, n, scratch);
		if (divisor == 1)
			divisor = common_divisor(second_stage(point, b1 * B2_PER_B1, &curve), n, scratch);
		b1 = divisor == number ? MAX(b1 / 2, 2) : MIN(b1 + b1 * B1_GROWTH_PERCENT / 100 + 1, LAST_B1);
	}
	mpz_clears(n, scratch, NULL);
	return divisor;
}
