/* power_fp64_hybrid.cl - powers of 2 modulo 2^49 <= q < 2^80. The interface is in lanes.cl.
 *
 * To reduce s x^2, with s = 1 or 2, doubles find only the quotient: its whole part t and some bits of its fraction.
 * The remainder s x^2 - t q is small, so five wrapping integer multiplies give its low 64 bits exactly, and the
 * fraction times q tells the rest. No floating-point sum has to be exact, which halves their number.
 *
 * x = a + b, where a is a multiple of 2^32 and |b| <= 2^31. */

#define HALF_WORD (1UL << 31)

typedef struct {
	ulongs negated;                /* -q modulo 2^64 */
	doubles q;                     /* rounded */
	doubles inverse, inverse_rest; /* 1 / q, to 2^-103 of itself */
} modulus;

typedef struct {
	doubles a, twice_b;
	ulongs exact; /* x + EXACT_BIAS modulo 2^64 */
} residue;

/* A quotient divided by s, as high + rest. Halving the rounders leaves the same low bits in their sums as doubling the
 * operands would, so a doubling costs no floating-point operation. */
typedef struct {
	doubles rounded_high; /* with its rounder, to a multiple of 2^32 / s */
	doubles rest;
} quotient;

/* Every instruction counts here, and NVIDIA's compiler makes half as many again of the plain forms. A constant offset
 * goes where it is free: into an integer sum on those cards, and into a rounder elsewhere. */
#if PTX && LANES == 1
#define EXACT_BIAS HALF_WORD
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

/* For e = e0 + 2^32 e1, (e - 2^31)^2 = e0 (e0 + 2^32 (2 e1 - 1)) + 2^62. */
INLINE ulong exact_square(ulong exact, int shift)
{
	ulong factor;

	__asm__("{ .reg .u32 e0, e1; mov.b64 {e0, e1}, %1; mad.lo.u32 e1, e1, 2, -1;"
		"shf.l.clamp.b32 e1, e0, e1, %2; shl.b32 e0, e0, %2; mov.b64 %0, {e0, e1}; }"
		: "=l"(factor)
		: "l"(exact), "r"(shift));
	return add_product((1UL << (62 + shift)) + HALF_WORD, (uint)exact, factor);
}

/* The single-precision one is good to 2^-22, and a step of third order leaves little but its own rounding. */
INLINE double reciprocal(double q)
{
	const double rough = native_recip(convert_float(q)), miss = fma(-q, rough, POWER(0));

	return fma(fma(miss, miss, miss), rough, rough);
}
#else
#define EXACT_BIAS 0
#define IN_ROUNDER(offset) (offset)

INLINE ulongs add_product(ulongs sum, ulongs a, ulongs b)
{
	return sum + a * b;
}

INLINE ulongs add_high_word(ulongs sum, words addend)
{
	return sum + ((ulongs)addend << 32);
}

INLINE ulongs exact_square(ulongs exact, int shift)
{
	return exact * exact << shift;
}

INLINE doubles reciprocal(doubles q)
{
	return 1 / q;
}
#endif

#define IN_SUM(offset) ((offset)-IN_ROUNDER(offset))

/* Added to the high part of a quotient, this cancels the rounder of its rest. */
#define QUOTIENT_OFFSET(shift) (-(ROUNDER_BITS(-(shift)) >> 32))
/* 3 * 2^62, in units of 2^32. */
#define CEILING_OFFSET (3UL << 30)

INLINE modulus modulus_at(ulong2 first, ulong2 stride, words j)
{
	const integer n = progression_at(first, stride, j);
	const doubles high = times_unit(n.high, 32), low = times_unit(n.low, 0);
	const doubles q = high + low, q_rest = low - (q - high), inverse = reciprocal(q);
	const doubles shortfall = fma(-q_rest, inverse, fma(-q, inverse, POWER(0)));

	/* q is odd, so negating it flips every bit but the lowest. */
	return (modulus){ join_words(low_word(n.high), n.low) ^ ~1UL, q, inverse, shortfall * inverse };
}

/* n / q, for s = 2^shift. */
INLINE quotient quotient_of(doubles n, modulus m, int shift)
{
	const doubles rounder = as_double(ROUNDER_BITS(32 - shift) + IN_ROUNDER(QUOTIENT_OFFSET(shift)));
	const doubles rounded_high = fma(n, m.inverse, rounder);

	return (quotient){ rounded_high, fma(n, m.inverse_rest, fma(n, m.inverse, rounder - rounded_high)) };
}

/* (a^2 + 2ab) / q. Leaving out b^2 lets a residue go s b^2 <= 2^63 past q / 2, which only the last squaring minds.
 *
 * The term s * 2ab <= 2^33 |a| passes up to three roundings and a reciprocal that is off by 2u. What the high part
 * leaves, at most 2^31, passes four. With the error of the double-length parts, q times the quotient is off by
 *   E <= 5u 2^33 |a| + 4u 2^31 q + 2^-100 a^2,
 * which is 15/16 of 2^62 at the top of the range, where |a| is 2^79. */
INLINE quotient quotient_of_square(residue x, modulus m, int shift)
{
	const doubles high = x.a * x.a, low = fma(x.a, x.twice_b, fma(x.a, x.a, -high));
	quotient t = quotient_of(high, m, shift);

	t.rest = fma(low, m.inverse, t.rest);
	return t;
}

INLINE doubles fraction_of_quotient(quotient t, int shift)
{
	return t.rest - (t.rest + ROUNDER(-shift) - ROUNDER(-shift));
}

/* n - t q, where exact is that of n. As E < 2^62, it lies within 2^64 below fraction * q + 3 * 2^62. */
INLINE residue remainder_of(ulongs exact, quotient t, modulus m, int shift)
{
	const words whole_high = (words)WIDE(as_ulong)(t.rounded_high) + (words)IN_SUM(QUOTIENT_OFFSET(shift));

	exact = add_product(exact, add_high_word(WIDE(as_ulong)(t.rest + ROUNDER(-shift)), whole_high), m.negated);

	/* The words of x + 2^31 are b + 2^31 and the low bits of a. */
	const ulongs centred = exact + (HALF_WORD - EXACT_BIAS);
	const words low = low_word(centred), high = high_word(centred);
	const doubles rounder = as_double(ROUNDER_BITS(32 - shift) + IN_ROUNDER(CEILING_OFFSET));
	/* A step in its exponent multiplies it by s. */
	const ulongs ceiling = WIDE(as_ulong)(fma(fraction_of_quotient(t, shift), m.q, rounder)) +
			       ((ulong)shift << 52) + IN_SUM(CEILING_OFFSET);

	return (residue){
		.a = WIDE(as_double)(join_words(high_word(ceiling - high), high)) - ROUNDER(32),
		.twice_b =
			WIDE(as_double)(join_words(POWER_BITS(53) >> 32, low)) - as_double(POWER_BITS(53) + HALF_WORD),
		.exact = exact,
	};
}

/* 2^start <= 2^79 q, as for a square. */
INLINE residue power_of_two(modulus m, uint start)
{
	const ulong exact = (start < 64 ? 1UL << start : 0) + EXACT_BIAS;

	return remainder_of(exact, quotient_of(POWER(start), m, 0), m, 0);
}

INLINE residue square(residue x, modulus m, bool doubled)
{
	const int shift = doubled ? 1 : 0;

	return remainder_of(exact_square(x.exact, shift), quotient_of_square(x, m, shift), m, shift);
}

/* With b^2, the remainder is within E of 2 * fraction * q, which mostly settles it. It is also within q / 2 + E, under
 * q - 1, and no integer but 1 rounds to 1. */
INLINE ints ends_at_one(residue *x, modulus m, bool keep)
{
	quotient t = quotient_of_square(*x, m, 1);

	t.rest = fma(x->twice_b * x->twice_b, m.inverse * POWER(-2), t.rest);
	if (!keep && ALL_LANES(fabs(fraction_of_quotient(t, 1) * m.q) > POWER(61)))
		return 0;
	*x = remainder_of(exact_square(x->exact, 1), t, m, 1);
	return WIDE(convert_int)(fma(x->twice_b, POWER(-1), x->a) == 1);
}

INLINE longs residue_digit(residue x, uint i)
{
	return i > 1 ? (longs)0 : WIDE(convert_long)(i == 0 ? x.twice_b * POWER(-1) : x.a * POWER(-30));
}
