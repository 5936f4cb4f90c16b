/* power_fp64_pair.cl - powers of 2 modulo 2^80 <= q < 2^BITS, in exact sums of two doubles. Build option BITS: up
 * to 91. The interface is in lanes.cl.
 *
 * With B = 2^SPLIT, x = a + b and q = c + d, where a and c are multiples of B, |b| <= 2B and |d| <= B / 2. The square
 * loses a quotient t1 that is a multiple of B, then the remaining quotient t0. Every sum on the way is exact:
 *   the high terms a^2 and t1 c cancel to a multiple of B^2;
 *   the middle terms 2ab and t1 d are split at B^2, which needs their sum to be under 2^51 B^2;
 *   the low terms b^2 and t0 d are split at B, which needs theirs to be under 2^51 B.
 * t0 is chosen before b^2 and two roundings at B^2 are counted, so |x| <= 2 (q / 2 + 5 B^2 + 2u t0 q). */

#define SPLIT (BITS - 48)

typedef struct {
	doubles c, d, inverse;
	doubles high_rounder; /* ROUNDER(SPLIT), less the share of ROUNDER(2 SPLIT) in a quotient */
} modulus;

typedef struct {
	doubles a, b;
} residue;

/* A product added to a sum that holds a rounder: the new sum, and exactly what fell below it. */
typedef struct {
	doubles high, low;
} split_sum;

INLINE split_sum split_product(doubles left, doubles right, doubles high)
{
	const doubles sum = fma(left, right, high);

	return (split_sum){ sum, fma(left, right, high - sum) };
}

INLINE modulus modulus_at(ulong2 first, ulong2 stride, words j)
{
	const integer n = progression_at(first, stride, j);
	const ulongs units = (n.high + (1UL << (SPLIT - 33))) >> (SPLIT - 32);
	const doubles c = times_unit(units, SPLIT);
	const doubles d = times_unit(join_words(low_word(n.high), n.low) - (units << SPLIT), 0), inverse = 1 / (c + d);

	return (modulus){ c, d, inverse, fma(-ROUNDER(2 * SPLIT), inverse, ROUNDER(SPLIT)) };
}

/* B <= 2^start <= q. */
INLINE residue power_of_two(modulus m, uint start)
{
	return (residue){ POWER(start), (doubles)0 };
}

INLINE residue square(residue x, modulus m, bool doubled)
{
	const doubles high = fma(x.a, x.a, ROUNDER(2 * SPLIT));
	const doubles minus_t1 = ROUNDER(SPLIT) - fma(high, m.inverse, m.high_rounder);
	const split_sum ab = split_product(x.a, x.b + x.b, fma(x.a, x.a, -high));
	const split_sum t1d = split_product(minus_t1, m.d, ab.high);
	const doubles middle = fma(minus_t1, m.c, high) + t1d.high, minus_t0 = negated_quotient(middle, m.inverse);
	const split_sum bb = split_product(x.b, x.b, ROUNDER(SPLIT)), t0d = split_product(minus_t0, m.d, bb.high);
	const doubles a = fma(minus_t0, m.c, middle) + ab.low + t1d.low, b = bb.low + t0d.low;

	if (doubled)
		return (residue){ fma(a, POWER(1), fma(t0d.high, POWER(1), -ROUNDER(SPLIT + 1))), b + b };
	return (residue){ a + (t0d.high - ROUNDER(SPLIT)), b };
}

/* A short quotient brings the residue within about q / 2, and no integer but 1 rounds to 1. */
INLINE ints ends_at_one(residue *x, modulus m, bool keep)
{
	const residue y = square(*x, m, true);
	const doubles minus_t = negated_quotient(y.a + y.b, m.inverse);

	*x = (residue){ fma(minus_t, m.c, y.a), fma(minus_t, m.d, y.b) };
	return WIDE(convert_int)(x->a + x->b == 1);
}

INLINE longs residue_digit(residue x, uint i)
{
	return i > 1 ? (longs)0 : WIDE(convert_long)(i == 0 ? x.b : x.a * POWER(-30));
}
