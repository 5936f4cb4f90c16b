/* power_fp64_pair.cl - powers of 2 modulo 2^83 <= q < 2^BITS, in exact sums of two doubles. Build option BITS: up
 * to 91. The interface is in lanes.cl.
 *
 * With B = 2^SPLIT, x = a + b and q = c + d, where a and c are multiples of B, |b| <= 2B and |d| <= B / 2. The square
 * loses a quotient t1 that is a multiple of B, then the remaining quotient t0. Every sum on the way is exact:
 *   the high terms a^2 and t1 c cancel to a multiple of B^2;
 *   the middle terms 2ab and t1 d are split at B^2, which needs their sum to be under 2^51 B^2;
 *   the low terms b^2 and t0 d are split at B, which needs theirs to be under 2^51 B.
 * t0 is chosen before b^2 and two roundings at B^2 are counted, so |x| <= 2 (q / 2 + 5 B^2 + 2u t0 q).
 *
 * a is held halved, and the high and middle terms as quarters, so that the 2 of 2ab costs no operation. */

#define SPLIT (BITS - 48)
#define HIGH_ROUNDER ROUNDER(2 * SPLIT - 2)

typedef struct {
	doubles c, d, four_d, inverse;
	doubles t1_rounder; /* less the share of HIGH_ROUNDER in a quotient */
} modulus;

typedef struct {
	doubles half_a, b;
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

	return (modulus){ c, d, d * POWER(2), inverse, fma(-HIGH_ROUNDER, inverse, ROUNDER(SPLIT - 2)) };
}

/* B <= 2^start <= q. */
INLINE residue power_of_two(modulus m, uint start)
{
	return (residue){ POWER(start - 1), (doubles)0 };
}

INLINE residue square(residue x, modulus m, bool doubled)
{
	const doubles high = fma(x.half_a, x.half_a, HIGH_ROUNDER);
	const doubles minus_t1 = ROUNDER(SPLIT - 2) - fma(high, m.inverse, m.t1_rounder);
	const split_sum ab = split_product(x.half_a, x.b, fma(x.half_a, x.half_a, -high));
	const split_sum t1d = split_product(minus_t1, m.d, ab.high);
	const doubles middle = fma(minus_t1, m.c, high) + t1d.high;
	const doubles minus_t0 = ROUNDER(-2) - fma(middle, m.inverse, ROUNDER(-2));
	const split_sum bb = split_product(x.b, x.b, ROUNDER(SPLIT)), t0d = split_product(minus_t0, m.four_d, bb.high);
	const doubles quarter_a = fma(minus_t0, m.c, middle) + ab.low + t1d.low, b = bb.low + t0d.low;

	if (doubled)
		return (residue){ fma(quarter_a, POWER(2), t0d.high - ROUNDER(SPLIT)), b + b };
	return (residue){ fma(quarter_a, POWER(1), fma(t0d.high, POWER(-1), -ROUNDER(SPLIT - 1))), b };
}

INLINE ints ends_at_one(residue *x, modulus m, bool keep)
{
	*x = square(*x, m, true);
	return is_one(x->half_a, x->b, m.c, m.d, m.inverse);
}

INLINE longs residue_digit(residue x, uint i)
{
	return digit_of(x.half_a, x.b, i);
}
