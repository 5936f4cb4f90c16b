/* curves_method.h - the elliptic-curve method, compiled once for each width of arithmetic.
 *
 * Montgomery's curves By^2 = x^3 + Ax^2 + x in (X : Z), with Suyama's parameters, and a second stage by baby and giant
 * steps. The file that includes this one first defines, for numbers modulo n:
 *
 *   element, struct ring        a number, and what the arithmetic knows of n
 *   add, subtract, multiply     (element, element, const struct ring *)
 *   element_of(value, n)        the element that stands for value, which it may spoil
 *   element_to_mpz(ret, a)      what a stands for, times some unit
 *   INLINE                      how the hottest functions are declared */
#pragma once
#include <primesieve.h>
#include <pthread.h>
#include <stdlib.h>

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

struct point {
	element x, z;
};

struct curve {
	struct ring ring;
	element one;
	element a24; /* (A + 2) / 4 */
};

INLINE struct point twice(struct point p, const struct curve *curve)
{
	const struct ring *ring = &curve->ring;
	const element sum = add(p.x, p.z, ring), difference = subtract(p.x, p.z, ring);
	const element s = multiply(sum, sum, ring), d = multiply(difference, difference, ring),
		      t = subtract(s, d, ring);

	return (struct point){ multiply(s, d, ring), multiply(t, add(d, multiply(curve->a24, t, ring), ring), ring) };
}

/* p + q, given that p - q is (x : 1). */
INLINE struct point sum_over_x(struct point p, struct point q, element x, const struct ring *ring)
{
	const element u = multiply(subtract(p.x, p.z, ring), add(q.x, q.z, ring), ring);
	const element v = multiply(add(p.x, p.z, ring), subtract(q.x, q.z, ring), ring);
	const element s = add(u, v, ring), d = subtract(u, v, ring);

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
static element level(struct point *points, size_t count, const struct curve *curve)
{
	const struct ring *ring = &curve->ring;
	element product = curve->one;

	for (size_t i = 0; i < count; i++) {
		points[i].x = multiply(points[i].x, product, ring);
		product = multiply(product, points[i].z, ring);
	}

	element later = curve->one;

	for (size_t i = count; i-- > 0;) {
		points[i].x = multiply(points[i].x, later, ring);
		later = multiply(later, points[i].z, ring);
	}
	return product;
}

/* A multiple of each prime of n modulo which the order of p is a prime up to b2. Points G and B have the same X / Z
 * when G + B or G - B is the neutral point. */
static element second_stage(struct point p, uint64_t b2, const struct curve *curve)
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

	/* Two, so that their products overlap. */
	element gathered = level(babies, BABIES + last_giant, curve), other = curve->one;

	for (size_t g = 1; g <= last_giant; g++)
		for (uint32_t left = pairs[g]; left != 0; left &= left - 1) {
			const element next =
				multiply(other, subtract(giants[g].x, babies[__builtin_ctz(left)].x, ring), ring);

			other = gathered;
			gathered = next;
		}
	free(babies);
	return multiply(gathered, other, ring);
}

/* Both numerator and denominator are spoilt. Should there be no inverse, the curve is a useless one, but a GCD never
 * gives a false divisor. */
static element fraction(mpz_t numerator, mpz_t denominator, const mpz_t n)
{
	if (!mpz_invert(denominator, denominator, n))
		mpz_set_ui(denominator, 1);
	mpz_mul(numerator, numerator, denominator);
	return element_of(numerator, n);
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

	const struct point point = { fraction(numerator, denominator, n), curve->one };

	mpz_clears(numerator, denominator, NULL);
	return point;
}

static bool shares_divisor(element value, const mpz_t n, mpz_t divisor)
{
	element_to_mpz(divisor, value);
	mpz_gcd(divisor, divisor, n);
	return mpz_cmp_ui(divisor, 1) > 0;
}

/* Gives up once the B1 of its curves add up to effort. B1 starts low and grows slowly, because a curve that is too
 * strong finds every factor at once. */
static bool try_curves(mpz_t divisor, const mpz_t n, struct ring ring, double effort)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_tables);
	mpz_set_ui(divisor, 1);

	struct curve curve = { ring, element_of(divisor, n) };

	for (long sigma = FIRST_SIGMA, b1 = FIRST_B1; effort > 0; sigma++) {
		const struct point start = choose_curve(sigma, n, &curve), point = first_stage(start, b1, &curve);
		const bool found = shares_divisor(point.z, n, divisor) ||
				   shares_divisor(second_stage(point, b1 * B2_PER_B1, &curve), n, divisor);

		if (found && mpz_cmp(divisor, n) != 0)
			return true;
		effort -= (double)b1;
		b1 = found ? MAX(b1 / 2, 2) : MIN(b1 + b1 * B1_GROWTH_PERCENT / 100 + 1, LAST_B1);
	}
	return false;
}
