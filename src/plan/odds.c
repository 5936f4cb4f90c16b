#include "plan/odds.h"

#include <math.h>

#define EULER_GAMMA 0.5772156649

enum {
	RHO_POINTS = 64, /* for each unit of u */
	RHO_UNITS = 12,  /* beyond, rho is below 10^-13 */
	LARGE_PRIME_POINTS = 6,
	LEVELS_PER_POINT = 2,
	LEAST_B1 = 100,
};

/* Integrates u rho(u) = the integral of rho from u - 1 to u, by trapezoids. Unlike the differential equation, this
 * only adds positive terms, and so stays accurate as rho falls. */
static const double *rho_table(void)
{
	static double table[RHO_UNITS * RHO_POINTS + 1];

	if (table[0] > 0)
		return table;
	for (size_t i = 0; i <= RHO_POINTS; i++)
		table[i] = 1;
	for (size_t i = RHO_POINTS + 1; i < ARRAY_LENGTH(table); i++) {
		double sum = table[i - RHO_POINTS] / 2;

		for (size_t j = i - RHO_POINTS + 1; j < i; j++)
			sum += table[j];
		table[i] = sum / ((double)i - 0.5);
	}
	return table;
}

double dickman_rho(double u)
{
	if (u >= RHO_UNITS)
		return 0;

	const double place = MAX(u, 0) * RHO_POINTS, *pair = rho_table() + (size_t)place;

	return pair[0] + (pair[1] - pair[0]) * (place - floor(place));
}

/* That a k of so many bits is smooth, but for one prime up to B2. The primes near 2^t divide dt / t of all numbers. */
static double smooth_chance(double k_bits, double b1_bits, double b2_bits)
{
	const double width = (MIN(b2_bits, k_bits) - b1_bits) / LARGE_PRIME_POINTS;
	double chance = dickman_rho(k_bits / b1_bits);

	for (int i = 0; i < LARGE_PRIME_POINTS && width > 0; i++) {
		const double t = b1_bits + (i + 0.5) * width;

		chance += dickman_rho((k_bits - t) / b1_bits) * width / t;
	}
	return chance;
}

/* The expected number of factors between two sizes that P-1 catches. */
static double expected_smooth(uint64_t p, double low_bits, double high_bits, struct pm1_bounds bounds)
{
	const double b1_bits = log2(MAX(bounds.b1, 2)), b2_bits = log2(MAX(bounds.b2, 2)), p_bits = log2(2.0 * p);
	const double span = MIN(high_bits, p_bits + b2_bits + RHO_UNITS * b1_bits) - low_bits;
	const int points = (int)ceil(span / LEVELS_PER_POINT);
	double sum = 0;

	for (int i = 0; i < points; i++) {
		const double bits = low_bits + (i + 0.5) * span / points;

		sum += smooth_chance(bits - p_bits, b1_bits, b2_bits) * span / points / bits;
	}
	return sum;
}

/* No factor is below 2p, and the least is below the root of Mp. */
static double possible_bits(uint64_t p, double bits)
{
	const double least = log2(2.0 * p);

	return CLAMP(bits, least, MAX(p / 2.0, least));
}

double trial_chance(uint64_t p, unsigned low_bits, unsigned high_bits, struct pm1_bounds tried)
{
	const double low = possible_bits(p, low_bits), high = possible_bits(p, high_bits);

	return -expm1(MIN((tried.b1 > 0 ? expected_smooth(p, low, high, tried) : 0) - log(high / low), 0));
}

double pm1_chance(uint64_t p, unsigned depth, struct pm1_bounds bounds)
{
	return -expm1(-expected_smooth(p, possible_bits(p, depth), possible_bits(p, p), bounds));
}

/* By Mertens' theorem. */
double prime_chance(uint64_t p, unsigned depth)
{
	return MIN(exp(EULER_GAMMA) * possible_bits(p, depth) / p, 1);
}

/* The round numbers 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100 ... are near enough, as the optimum is flat. */
static uint64_t round_number(unsigned index)
{
	static const uint8_t leads[] = { 10, 12, 15, 20, 25, 30, 40, 50, 60, 80 };
	uint64_t number = leads[index % ARRAY_LENGTH(leads)];

	for (unsigned i = 0; i < index / ARRAY_LENGTH(leads); i++)
		number *= 10;
	return number;
}

struct pm1_bounds pm1_best_bounds(uint64_t p, unsigned depth, double worth, uint64_t b2)
{
	static const unsigned ratios[] = { 10, 15, 20, 30, 40, 60 };
	struct pm1_bounds best = { MIN(LEAST_B1, b2 ?: UINT64_MAX), b2 };
	double best_gain = -INFINITY;

	for (unsigned index = 0;; index++) {
		const uint64_t b1 = round_number(index);
		const double gain_before = best_gain;

		if (b1 < LEAST_B1)
			continue;
		if (b1 > MIN(PM1_B1_MAX, b2 ?: UINT64_MAX))
			return best;
		for (size_t i = 0; i < (b2 ? 1 : ARRAY_LENGTH(ratios)); i++) {
			const struct pm1_bounds bounds = { b1, b2 ?: ratios[i] * b1 };
			const double gain = pm1_chance(p, depth, bounds) * worth - pm1_squarings(bounds);

			if (gain > best_gain) {
				best_gain = gain;
				best = bounds;
			}
		}
		/* The gain dips below 0 at first, and then has one peak at most. */
		if (best_gain > 0 ? best_gain == gain_before : b1 > worth)
			return best;
	}
}
