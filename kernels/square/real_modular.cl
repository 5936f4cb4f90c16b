/* The "real numbers" of the exact transform: residues modulo two primes q < 2^31, each from -q to q and in Montgomery
 * form with R = 2^32. As q = -1 modulo the transform's length, pairs of them behave as complex numbers do: see field.h.
 *
 * A sum narrows its operands, not its result, so what goes on to a product is never narrowed.
 *
 * Build options: PRIMES, in ascending order; INVERSES, 1 / q mod 2^32. */

typedef int2 real;
#define as_real as_int2

#define Q ((int2)(PRIMES))

/* Out: from 0 to q. */
INLINE real lift(real a)
{
	return as_int2(min(as_uint2(a), as_uint2(a) + as_uint2(Q)));
}

/* Out: within q / 2 of 0. */
INLINE real real_centre(real a)
{
	return lift(lift(a) - Q / 2 - 1) - Q / 2;
}

INLINE long wide_product(int a, int b)
{
#ifdef PTX
	/* Left to itself, the compiler extends the signs and takes three products. */
	long product;

	__asm__("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
	return product;
#else
	return (long)a * b;
#endif
}

/* t / R mod q. In: |t| <= q^2, which is less than q * R / 2. */
INLINE int montgomery(long t, int q, uint inverse)
{
	return (t + wide_product((uint)t * -inverse, q)) >> 32;
}

/* As a difference, since only then does NVIDIA's assembler make one instruction of the next lift(). */
INLINE real real_add(real a, real b)
{
	const real rest = Q - lift(b);

	return lift(a) - (real)(opaque(rest.x), opaque(rest.y));
}

INLINE real real_sub(real a, real b)
{
	return lift(a) - lift(b);
}

INLINE real real_neg(real a)
{
	return -a;
}

/* (a * b + addends) / R */
INLINE real reduced_product(real a, real b, long2 addends)
{
	const uint2 inverses = (uint2)(INVERSES);

	return (real)(montgomery(wide_product(a.x, b.x) + addends.x, Q.x, inverses.x),
		      montgomery(wide_product(a.y, b.y) + addends.y, Q.y, inverses.y));
}

INLINE real real_dot(real a, real b, real c, real d)
{
	return reduced_product(a, b, (long2)(wide_product(c.x, d.x), wide_product(c.y, d.y)));
}

INLINE real real_mul(real a, real b)
{
	return reduced_product(a, b, 0);
}

INLINE real real_fma(real a, real b, real c)
{
	return real_add(real_mul(a, b), c);
}

INLINE real real_dot_add(real a, real b, real c, real d, real e)
{
	return real_add(real_dot(a, b, c, d), e);
}

INLINE real real_flip(real a, bool flip)
{
	return flip ? real_neg(a) : a;
}
