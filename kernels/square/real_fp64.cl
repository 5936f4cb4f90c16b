/* The real numbers of the floating-point transform. real_modular.cl has the same interface. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef double real;
#define as_real as_double

INLINE real real_add(real a, real b)
{
	return a + b;
}

INLINE real real_sub(real a, real b)
{
	return a - b;
}

INLINE real real_neg(real a)
{
	return -a;
}

INLINE real real_mul(real a, real b)
{
	return a * b;
}

/* a * b + c */
INLINE real real_fma(real a, real b, real c)
{
	return fma(a, b, c);
}

/* a * b + c * d + e */
INLINE real real_dot_add(real a, real b, real c, real d, real e)
{
	return fma(a, b, fma(c, d, e));
}

/* a * b + c * d */
INLINE real real_dot(real a, real b, real c, real d)
{
	return fma(a, b, c * d);
}

/* -a if flip, else a. */
INLINE real real_flip(real a, bool flip)
{
	return as_double(as_ulong(a) ^ (ulong)flip << 63);
}

/* A product of weights, or of their inverses, corrected if the sum of their phases wraps. */
INLINE real unwrap(real weight, bool wraps, bool inverse)
{
	return weight * (!wraps ? 1 : inverse ? 2 : 0.5);
}
