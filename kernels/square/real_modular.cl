/* The "real numbers" of the exact transform: residues modulo two primes q < 2^31, each from 0 to q and in Montgomery
 * form with R = 2^32. As q = -1 modulo the transform's length, pairs of them behave as complex numbers do: see field.h.
 *
 * Build options: PRIMES, in ascending order; INVERSES, 1 / q mod 2^32. */

typedef uint2 real;
#define as_real as_uint2

#define Q ((uint2)(PRIMES))

/* In: -q <= a <= q, modulo 2^32. */
INLINE real lift(uint2 a)
{
	return min(a, a + Q);
}

/* In: a <= 2q. Out: below q unless a = 2q. */
INLINE real lower(uint2 a)
{
	return min(a, a - Q);
}

/* t / R mod q, below 2q. In: t < q * R, which holds for a sum of two products since 2q < R. */
INLINE uint montgomery(ulong t, uint q, uint inverse)
{
	return (t + (ulong)((uint)t * -inverse) * q) >> 32;
}

INLINE real real_add(real a, real b)
{
	return lower(a + b);
}

INLINE real real_sub(real a, real b)
{
	return lift(a - b);
}

INLINE real real_neg(real a)
{
	return Q - a;
}

INLINE real real_dot(real a, real b, real c, real d)
{
	const uint2 inverses = (uint2)(INVERSES);

	return lower((uint2)(montgomery((ulong)a.x * b.x + (ulong)c.x * d.x, Q.x, inverses.x),
			     montgomery((ulong)a.y * b.y + (ulong)c.y * d.y, Q.y, inverses.y)));
}

INLINE real real_mul(real a, real b)
{
	return real_dot(a, b, 0, 0);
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

INLINE real unwrap(real weight, bool wraps, bool inverse)
{
	return !wraps ? weight : inverse ? real_add(weight, weight) : (weight + (weight & 1) * Q) >> 1;
}
