/* The real numbers of the floating-point transform. real_modular.cl has the same interface. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef double real;
#define as_real as_double

/* The same number, in the form that real_dot() needs of b and d. The host's constants have that form. */
INLINE real real_centre(real a)
{
	return a;
}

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
