#include "trial/variant.h"

#include <assert.h>
#include <math.h>

#include "common/wide.h"

#define ROUNDING 0x1p-53     /* the relative error of one operation */
#define ROUNDER_RANGE 0x1p51 /* in units */

enum {
	LIMB_BITS = 30,
	HYBRID_T0_D_ABOVE = 81, /* the builds that count these terms */
	HYBRID_B_SQUARED_ABOVE = 82,
};

/* A residue within 0.59 q stays so. */
static bool single_is_sound(double q, unsigned bits)
{
	const double size = 0.59, quotient = 2 * size * size * q;

	(void)bits;
	return quotient < ROUNDER_RANGE && 0.5 + 2 * ROUNDING * quotient <= size;
}

/* The greatest error of rounding a number up to this size. */
static double half_ulp(double size)
{
	return ldexp(ROUNDING, ilogb(size));
}

/* Assumes |a| <= q / 2 + 2^65, and checks that s times the square keeps to that. The names are the kernel's, but all is
 * divided by s. d is the greatest of the level that ends at q. */
static bool hybrid_square_is_sound(double q, unsigned bits, double s)
{
	const double b = 0x1p31, a = q / 2 + 0x1p65, d = ROUNDING * q / 2, inverse_error = 2 * ROUNDING;
	const double t1_unit = 0x1p32 / s, t1 = a * a / q + t1_unit, high = t1_unit / 2 * q + inverse_error * a * a;
	const double low = ROUNDING * a * a + t1 * d, middle = high + low + 2 * a * b, t0 = middle / q + 1;
	const double sums_error = half_ulp(low) + half_ulp(high + low) + half_ulp(middle);
	const double error = s * (sums_error + (bits > HYBRID_T0_D_ABOVE ? 0 : t0 * d)) + 0x1p34;
	const double range = 2 * error + (bits > HYBRID_B_SQUARED_ABOVE ? 0 : 2 * b * b);

	return high <= t1_unit * q && range < 0x1p64 && s * (inverse_error * middle + b * b) + error < 0x1p65 - b &&
	       MAX(t1 / t1_unit, s * t0) < ROUNDER_RANGE && (a + 0x1p64) / 0x1p32 < ROUNDER_RANGE;
}

static bool hybrid_is_sound(double q, unsigned bits)
{
	return hybrid_square_is_sound(q, bits, 1) && hybrid_square_is_sound(q, bits, 2);
}

/* A larger residue means a larger t0, whose rounding errors make a larger residue. Checks that this levels off with
 * every split in range. */
static bool pair_is_sound(double q, unsigned bits)
{
	const double unit = ldexp(1, (int)bits - 48);

	for (int steps = 1; steps <= 64; steps++) {
		const double t0_error = steps * 0x1p-8, a = 2 * ((0.5 + t0_error) * q + 5 * unit * unit) + 2 * unit;
		const double t1 = a * a / q + 2 * unit, t1_error = unit + 3 * ROUNDING * t1;
		const double middle = MAX(4 * a * unit + ROUNDING * a * a, t1_error * q) + t1 * unit / 2 + unit * unit;
		const double t0 = t1_error + (4 * a * unit + unit * unit) / q + 1,
			     low = 4 * unit * unit + t0 * unit / 2;

		if (2 * ROUNDING * t0 <= t0_error)
			return MAX(t1, low + a) / unit < ROUNDER_RANGE && middle / (unit * unit) < ROUNDER_RANGE;
	}
	return false;
}

static unsigned limb_count(unsigned bits)
{
	return DIVIDE_UP(bits + 3, LIMB_BITS);
}

/* R >= 8q, and a column holds a carry and, for each limb, a doubled product of x and one of q. */
static bool montgomery_is_sound(double q, unsigned bits)
{
	return ldexp(1, (int)limb_count(bits) * LIMB_BITS) >= 8 * q &&
	       ldexp(3 * limb_count(bits), 2 * LIMB_BITS) + 0x1p34 < 0x1p64;
}

#define FILES(...)                                                                                                     \
	((const char *const[]){ "trial/lanes.cl", "trial/sieve.cl", "trial/draw.cl", __VA_ARGS__, "trial/trial.cl",    \
				NULL })

static const struct method single = { BACKEND_FP64, FILES("trial/fp64.cl", "trial/power_fp64_single.cl"),
				      single_is_sound, 48 };
static const struct method hybrid = { BACKEND_FP64, FILES("trial/fp64.cl", "trial/power_fp64_hybrid.cl"),
				      hybrid_is_sound, 79 };
static const struct method pair = { BACKEND_FP64, FILES("trial/fp64.cl", "trial/power_fp64_pair.cl"), pair_is_sound,
				    0 };
static const struct method montgomery = { BACKEND_INTEGER, FILES("trial/power_integer.cl"), montgomery_is_sound, 0 };

const struct variant variants[VARIANT_COUNT] = {
	{ &single, 0, 49 },       { &hybrid, 49, 81 },          { &hybrid, 81, 82 },    { &hybrid, 82, 83 },
	{ &pair, 83, 89 },        { &pair, 89, FP64_BITS_MAX }, { &montgomery, 0, 57 }, { &montgomery, 57, 87 },
	{ &montgomery, 87, 117 }, { &montgomery, 117, 128 },
};

const struct variant *variant_from(enum backend backend, unsigned bits)
{
	const struct variant *variant = variants;

	assert(bits < variants[VARIANT_COUNT - 1].bits);
	while (variant->bits <= bits || (variant->method->backend == BACKEND_FP64 && backend != BACKEND_FP64))
		variant++;
	return variant;
}

/* Within a level the bounds rise with q or are convex in it, so its ends decide. */
bool variant_is_sound(const struct variant *variant)
{
	for (unsigned bits = variant->bits_from; bits <= variant->bits; bits++)
		if (!variant->method->is_sound(ldexp(1, (int)bits), variant->bits))
			return false;
	return true;
}

/* The top bits of p give the start. */
static struct schedule schedule_upward(const struct variant *variant, uint64_t p, u128 least_q)
{
	const unsigned start_max = u128_bit_length(least_q) - 1 + variant->method->start_quotient_bits;
	unsigned squarings = 1;

	while (p >> squarings > start_max)
		squarings++;
	return (struct schedule){ p << (64 - squarings), p >> squarings, squarings };
}

/* With R = 2^width, write a residue as 2^(width - v). A squaring takes v to 2v, less 1 if it doubles, and must end at
 * v = p + width. The kernel's start is 2^start / R, so v begins at 2 width - start. */
static struct schedule schedule_downward(const struct variant *variant, uint64_t p)
{
	const uint64_t width = limb_count(variant->bits) * LIMB_BITS, end = p + width;
	unsigned squarings = 1;

	while (DIVIDE_UP(end, UINT64_C(1) << squarings) > 2 * width)
		squarings++;

	const uint64_t first = DIVIDE_UP(end, UINT64_C(1) << squarings);

	return (struct schedule){ -end << (64 - squarings), 2 * width - first, squarings };
}

struct schedule variant_schedule(const struct variant *variant, uint64_t p, u128 least_q)
{
	return variant->method->backend == BACKEND_FP64 ? schedule_upward(variant, p, least_q)
							: schedule_downward(variant, p);
}

struct prefix schedule_prefix(struct schedule left, struct schedule right)
{
	const unsigned shared = 64 - u128_bit_length(left.doublings ^ right.doublings);
	const unsigned squarings = MIN(shared, left.squarings - 1);

	if (left.start != right.start || left.squarings != right.squarings || squarings == 0)
		return (struct prefix){ 0 };
	return (struct prefix){ left.doublings >> (64 - squarings), squarings };
}
