/* power_integer.cl - powers of 1/2 modulo q < 2^BITS, by Montgomery's method. Build option BITS: up to 128.
 * The interface is in lanes.cl. src/trial/variant.c checks the bounds that are derived here.
 *
 * A squaring takes 2^e to 2^(2e) / R. Started from a small power of 2, the exponent runs to -p, so nothing is ever
 * converted into Montgomery's form or divided by q, and 2^-p is 1 exactly when 2^p is.
 *
 * With R >= 8q, x < 2q gives 2 x^2 / R + q < 2q again: there is no final subtraction. Limbs of 30 bits leave room to
 * add up a column without carries: 5 doubled products of x and 5 of q are under 15 * 2^60. */

#define LIMB_BITS 30
#define LIMB_MASK ((1U << LIMB_BITS) - 1)
#define LIMBS ((BITS + 3 + LIMB_BITS - 1) / LIMB_BITS) /* R = 2^(LIMBS * LIMB_BITS) */

typedef struct {
	words limb[LIMBS];
} residue;

typedef struct {
	words limb[LIMBS];
	words inverse; /* -1 / q modulo 2^30 */
} modulus;

INLINE words low_limb(ulongs column)
{
	return low_word(column) & LIMB_MASK;
}

INLINE modulus modulus_at(ulong2 first, ulong2 stride, words j)
{
	modulus m;
	ulongs column = 0;

#pragma unroll
	for (uint i = 0; i < LIMBS; i++) {
		column = multiply_add(j, bits_from(stride, i * LIMB_BITS) & LIMB_MASK,
				      (column >> LIMB_BITS) + (bits_from(first, i * LIMB_BITS) & LIMB_MASK));
		m.limb[i] = low_limb(column);
	}
	/* This is 1 / q to 5 bits, and each Newton step doubles them. */
	words inverse = (3 * m.limb[0]) ^ 2;

	inverse *= 2 - m.limb[0] * inverse;
	inverse *= 2 - m.limb[0] * inverse;
	m.inverse = inverse * (m.limb[0] * inverse - 2);
	return m;
}

/* The number with these columns, divided by R. */
INLINE residue reduce(ulongs *column, modulus m)
{
	residue x;

#pragma unroll
	for (uint i = 0; i < LIMBS; i++) {
		const words digit = (low_word(column[i]) * low_word(m.inverse)) & LIMB_MASK;

#pragma unroll
		for (uint j = 0; j < LIMBS; j++)
			column[i + j] = multiply_add(digit, m.limb[j], column[i + j]);
		column[i + 1] += column[i] >> LIMB_BITS;
	}
#pragma unroll
	for (uint i = LIMBS; i < 2 * LIMBS - 1; i++) {
		x.limb[i - LIMBS] = low_limb(column[i]);
		column[i + 1] += column[i] >> LIMB_BITS;
	}
	x.limb[LIMBS - 1] = low_word(column[2 * LIMBS - 1]);
	return x;
}

/* 2^start / R. Only exponents under log2(R) start above R, and then under R^1.5, which one squaring brings under 2q. */
INLINE residue power_of_two(modulus m, uint start)
{
	ulongs column[2 * LIMBS];

#pragma unroll
	for (uint i = 0; i < 2 * LIMBS; i++)
		column[i] = (ulongs)(i == start / LIMB_BITS ? 1UL << start % LIMB_BITS : 0);
	return reduce(column, m);
}

INLINE residue square(residue x, modulus m, bool doubled)
{
	const uint shift = doubled ? 1 : 0;
	ulongs column[2 * LIMBS];

#pragma unroll
	for (uint i = 0; i < 2 * LIMBS; i++)
		column[i] = 0;
#pragma unroll
	for (uint i = 0; i < LIMBS; i++)
#pragma unroll
		for (uint j = i; j < LIMBS; j++)
			column[i + j] = multiply_add(x.limb[i], x.limb[j] << (shift + (j > i)), column[i + j]);
	return reduce(column, m);
}

/* Under 2q, that is 1 or q + 1. */
INLINE ints ends_at_one(residue *x, modulus m, bool keep)
{
	words off_one = 0, off_successor = 0, carry = 1;

	*x = square(*x, m, true);

#pragma unroll
	for (uint i = 0; i < LIMBS; i++) {
		const words successor = m.limb[i] + carry;

		off_one |= x->limb[i] ^ (i == 0 ? 1U : 0U);
		off_successor |= x->limb[i] ^ (successor & LIMB_MASK);
		carry = successor >> LIMB_BITS;
	}
	return WIDE(convert_int)(min(off_one, off_successor) == 0);
}

INLINE longs residue_digit(residue x, uint i)
{
	return i < LIMBS ? WIDE(convert_long)(x.limb[i]) : (longs)0;
}
