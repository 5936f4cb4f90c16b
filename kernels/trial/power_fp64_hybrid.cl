/* power_fp64_hybrid.cl - powers of 2 modulo 2^49 <= q < 2^BITS. Build option BITS: up to 83. The interface is in
 * lanes.cl.
 *
 * To reduce s x^2, with s = 1 or 2, doubles find the quotient t and an estimate of the remainder s x^2 - t q. Five
 * wrapping integer multiplies give the remainder's low 64 bits exactly, and the estimate tells the rest. So it may be
 * off by a range of 2^64, and needs half the floating-point operations of an exact remainder.
 *
 * x = a + b, where a is a multiple of 2^32 and |b| <= 2^31. q = c + d, where c is the nearest double. t = t1 + t0,
 * where t1 is a multiple of 2^32. The terms are added in this order:
 *   a^2, rounded, and t1 c    cancel exactly
 *   the rest of a^2, t1 d     the sums round three times, by 2^(BITS - 20) in all; t0 is chosen from the last
 *   and 2ab
 *   t0 c                      leaves about q / 2 at most
 *   t0 d and b^2              at most 2^(BITS - 21) and 2^63, so narrow builds leave them out */

/* src/trial/variant.c mirrors these. */
#define COUNTS_T0_D (BITS > 81)
#define COUNTS_B_SQUARED (BITS > 82)

typedef struct {
	ulongs negated; /* -q modulo 2^64 */
	doubles c, d, inverse;
} modulus;

typedef struct {
	doubles half_a, b; /* x^2 / 4 is then half_a^2 + half_a b + b^2 / 4, with no doubling */
	ulongs exact;      /* x modulo 2^64 */
} residue;

/* The dividend and these are held over 2^shift, which for a square is 4s. Scaled rounders leave the same low bits in
 * their sums, so the scale costs no operation. */
typedef struct {
	doubles rounded_t1, rounded_t0; /* with their rounders */
	doubles estimate;               /* of the remainder */
	int shift;
} division;

/* Every instruction counts here, and NVIDIA's compiler makes half as many again of the plain forms. A constant offset
 * goes where it is free: into an integer sum on those cards, and into a rounder elsewhere. */
#if PTX && LANES == 1
#define IN_ROUNDER(offset) 0

INLINE ulong add_product(ulong sum, ulong a, ulong b)
{
	__asm__("{ .reg .u32 s0, s1, a0, a1, b0, b1;"
		"mov.b64 {s0, s1}, %0; mov.b64 {a0, a1}, %1; mov.b64 {b0, b1}, %2;"
		"mad.lo.cc.u32 s0, a0, b0, s0; madc.hi.u32 s1, a0, b0, s1;"
		"mad.lo.u32 s1, a0, b1, s1; mad.lo.u32 s1, a1, b0, s1;"
		"mov.b64 %0, {s0, s1}; }"
		: "+l"(sum)
		: "l"(a), "l"(b));
	return sum;
}

INLINE ulong add_high_word(ulong sum, uint addend)
{
	__asm__("{ .reg .u32 s0, s1; mov.b64 {s0, s1}, %0; add.u32 s1, s1, %1; mov.b64 %0, {s0, s1}; }"
		: "+l"(sum)
		: "r"(addend));
	return sum;
}

/* These cards convert beside their FP64 pipe. */
INLINE double signed_low_word(ulong n)
{
	return (int)n;
}

/* The high word that goes with a signed low one. */
INLINE uint rounded_high_word(ulong n)
{
	return high_word(n) + (low_word(n) >> 31);
}

/* For e = e0 + 2^32 e1, e^2 = e0 (e0 + 2^32 2 e1). Doubled, that high word is 4 e1 and the top bit of e0, which is
 * 3 e1 and the rounded high word. */
INLINE ulong exact_square(ulong exact, bool doubled)
{
	ulong factor;

	if (doubled)
		__asm__("{ .reg .u32 e0, e1; mov.b64 {e0, e1}, %1; mad.lo.u32 e1, e1, 3, %2; shl.b32 e0, e0, 1;"
			"mov.b64 %0, {e0, e1}; }"
			: "=l"(factor)
			: "l"(exact), "r"(rounded_high_word(exact)));
	else
		__asm__("{ .reg .u32 e0, e1; mov.b64 {e0, e1}, %1; shl.b32 e1, e1, 1; mov.b64 %0, {e0, e1}; }"
			: "=l"(factor)
			: "l"(exact));
	return add_product(0, (uint)exact, factor);
}

/* The single-precision one is good to 2^-22, and a step of third order leaves little but its own rounding. */
INLINE double reciprocal(double c)
{
	const double rough = native_recip(convert_float(c)), miss = fma(-c, rough, POWER(0));

	return fma(fma(miss, miss, miss), rough, rough);
}
#else
#define IN_ROUNDER(offset) (offset)
#define HALF_WORD (1UL << 31)

INLINE ulongs add_product(ulongs sum, ulongs a, ulongs b)
{
	return sum + a * b;
}

INLINE ulongs add_high_word(ulongs sum, words addend)
{
	return sum + ((ulongs)addend << 32);
}

INLINE doubles signed_low_word(ulongs n)
{
	return WIDE(as_double)(join_words(POWER_BITS(52) >> 32, low_word(n + HALF_WORD))) -
	       as_double(POWER_BITS(52) + HALF_WORD);
}

INLINE words rounded_high_word(ulongs n)
{
	return high_word(n + HALF_WORD);
}

INLINE ulongs exact_square(ulongs exact, bool doubled)
{
	return exact * exact << (doubled ? 1 : 0);
}

INLINE doubles reciprocal(doubles c)
{
	return 1 / c;
}
#endif

#define IN_SUM(offset) ((offset)-IN_ROUNDER(offset))
#define OFFSET_ROUNDER(unit, offset) ((doubles)as_double(ROUNDER_BITS(unit) + IN_ROUNDER(offset)))

/* Added to t1, this cancels the rounder of t0. */
#define QUOTIENT_OFFSET(shift) (-(ROUNDER_BITS(-(shift)) >> 32))
/* The most that a remainder exceeds its estimate by, in units of 2^32. */
#define CEILING_OFFSET (COUNTS_B_SQUARED ? 2UL << 30 : 3UL << 30)

INLINE modulus modulus_at(ulong2 first, ulong2 stride, words j)
{
	const integer n = progression_at(first, stride, j);
	const doubles high = times_unit(n.high, 32), low = times_unit(n.low, 0), c = high + low;

	/* q is odd, so negating it flips every bit but the lowest. */
	return (modulus){ join_words(low_word(n.high), n.low) ^ ~1UL, c, low - (c - high), reciprocal(c) };
}

/* Of (high + low + x.half_a * x.b) * 2^shift. */
INLINE division divide(doubles high, doubles low, residue x, modulus m, int shift)
{
	const doubles t1_rounder = OFFSET_ROUNDER(32 - shift, QUOTIENT_OFFSET(shift));
	const doubles rounded_t1 = fma(high, m.inverse, t1_rounder), minus_t1 = t1_rounder - rounded_t1;
	const doubles middle = fma(x.half_a, x.b, fma(minus_t1, m.c, high) + fma(minus_t1, m.d, low));
	const doubles rounded_t0 = fma(middle, m.inverse, ROUNDER(-shift)), minus_t0 = ROUNDER(-shift) - rounded_t0;
	const doubles estimate = fma(minus_t0, m.c, middle);

	return (division){ rounded_t1, rounded_t0, COUNTS_T0_D ? fma(minus_t0, m.d, estimate) : estimate, shift };
}

INLINE division divide_square(residue x, modulus m, bool doubled)
{
	const doubles high = x.half_a * x.half_a;

	return divide(high, fma(x.half_a, x.half_a, -high), x, m, doubled ? 3 : 2);
}

/* exact is the dividend modulo 2^64. The estimate lacks the square of b. */
INLINE residue remainder_of(ulongs exact, division t, doubles b, modulus m)
{
	const words t1_word = (words)WIDE(as_ulong)(t.rounded_t1) + (words)IN_SUM(QUOTIENT_OFFSET(t.shift));

	exact = add_product(exact, add_high_word(WIDE(as_ulong)(t.rounded_t0), t1_word), m.negated);

	const words high = rounded_high_word(exact);
	const doubles rounded =
		COUNTS_B_SQUARED ? fma(fma(b, b, OFFSET_ROUNDER(34 - t.shift, CEILING_OFFSET)), POWER(-2), t.estimate)
				 : t.estimate + OFFSET_ROUNDER(32 - t.shift, CEILING_OFFSET);
	const ulongs ceiling = WIDE(as_ulong)(rounded) + IN_SUM(CEILING_OFFSET);
	const doubles rounded_a = WIDE(as_double)(join_words(high_word(ceiling - high), high));

	return (residue){
		.half_a = fma(rounded_a, POWER(t.shift - 1), -ROUNDER(31)),
		.b = signed_low_word(exact),
		.exact = exact,
	};
}

/* 2^start <= 2^79 q, so its terms are no larger than those of a square. */
INLINE residue power_of_two(modulus m, uint start)
{
	const residue zero = { (doubles)0, (doubles)0, (ulongs)0 };

	return remainder_of(start < 64 ? 1UL << start : 0, divide(POWER(start - 1), zero.b, zero, m, 1), zero.b, m);
}

INLINE residue square(residue x, modulus m, bool doubled)
{
	return remainder_of(exact_square(x.exact, doubled), divide_square(x, m, doubled), x.b, m);
}

/* Most estimates are past 2^64. Then q is past 2^65, and the remainder is too far from 0 and from q. */
INLINE ints ends_at_one(residue *x, modulus m, bool keep)
{
	const division t = divide_square(*x, m, true);

	if (!keep && ALL_LANES(fabs(t.estimate) > POWER(64 - t.shift)))
		return 0;
	*x = remainder_of(exact_square(x->exact, true), t, x->b, m);
	return is_one(x->half_a, x->b, m.c, m.d, m.inverse);
}

INLINE longs residue_digit(residue x, uint i)
{
	return digit_of(x.half_a, x.b, i);
}
