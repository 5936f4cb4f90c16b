/* power_fp64_single.cl - powers of 2 modulo q < 2^49, in one double. The interface is in lanes.cl.
 *
 * |x| <= 0.59 q. The quotient of 2 x^2 is then under 0.7 * 2^49, and the roundings of the product and of 1 / q move it
 * by 2u times that, under 0.09. Rounding it to an integer adds 0.5. */

typedef struct {
	doubles q, inverse;
} modulus;

typedef doubles residue;

INLINE modulus modulus_at(ulong2 first, ulong2 stride, words j)
{
	const doubles q = times_unit(first.x + stride.x * j, 0);

	return (modulus){ q, 1 / q };
}

/* The remainder is an integer under 2^53, so fma gives it exactly. */
INLINE doubles reduce(doubles number, modulus m)
{
	return fma(negated_quotient(number, m.inverse), m.q, number);
}

/* 2^start <= 2^48 q. */
INLINE residue power_of_two(modulus m, uint start)
{
	return reduce(POWER(start), m);
}

INLINE residue square(residue x, modulus m, bool doubled)
{
	const doubles y = doubled ? x + x : x, high = x * y;

	return reduce(high, m) + fma(x, y, -high);
}

INLINE ints ends_at_one(residue *x, modulus m, bool keep)
{
	*x = square(*x, m, true);
	return WIDE(convert_int)(*x == 1);
}

INLINE longs residue_digit(residue x, uint i)
{
	return i == 0 ? WIDE(convert_long)(x) : (longs)0;
}
