/* fp64.cl - what the power_fp64_*.cl files share. src/trial/variant.c checks the bounds that they derive.
 *
 * Their residues are signed. Every operation rounds to nearest, with a relative error of at most u = 2^-53. No inexact
 * product feeds a plain sum, so contraction changes nothing. Constants are put together from their bits, since
 * NVIDIA's compiler leaves floating-point arithmetic on constants to run time. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef WIDE(double) doubles;

#define POWER_BITS(exponent) ((ulong)(1023 + (exponent)) << 52)
#define POWER(exponent) ((doubles)as_double(POWER_BITS(exponent)))

/* Adding this to a number under 2^(51 + unit) rounds it to a multiple of 2^unit, and leaves that multiple, as a signed
 * integer, in the low bits of the sum. */
#define ROUNDER_BITS(unit) (POWER_BITS(52 + (unit)) + (1UL << 51))
#define ROUNDER(unit) ((doubles)as_double(ROUNDER_BITS(unit)))

/* count * 2^unit, for a signed count under 2^51. */
INLINE doubles times_unit(ulongs count, int unit)
{
	return WIDE(as_double)(count + ROUNDER_BITS(unit)) - ROUNDER(unit);
}

/* The integer nearest to -a * b. */
INLINE doubles negated_quotient(doubles a, doubles b)
{
	return ROUNDER(0) - fma(a, b, ROUNDER(0));
}

/* Whether 2 half_a + b is 1 modulo c + d, where b and the quotient times d are under 2^51. If so, all these sums are
 * exact, and no other integer rounds to 1. */
INLINE ints is_one(doubles half_a, doubles b, doubles c, doubles d, doubles inverse)
{
	const doubles a = half_a + half_a, minus_t = negated_quotient(a + b, inverse);

	return WIDE(convert_int)(fma(minus_t, c, a) + fma(minus_t, d, b) == 1);
}

/* Of 2 half_a + b in base 2^30, which divides the first term. */
INLINE longs digit_of(doubles half_a, doubles b, uint i)
{
	return i > 1 ? (longs)0 : WIDE(convert_long)(i == 0 ? b : half_a * POWER(-29));
}

/* An integer modulo 2^96: low + 2^32 high. */
typedef struct {
	words low;
	ulongs high;
} integer;

INLINE integer progression_at(ulong2 first, ulong2 stride, words j)
{
	const ulongs low = multiply_add(j, (uint)stride.x, (uint)first.x);

	return (integer){ low_word(low), bits_from(first, 32) + bits_from(stride, 32) * j + (low >> 32) };
}
