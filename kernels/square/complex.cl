/* Complex numbers over either kind of real. */

typedef struct __attribute__((aligned(16))) {
	real x, y;
} complex;

INLINE complex make_complex(real x, real y)
{
	const complex z = { x, y };

	return z;
}

INLINE complex add(complex a, complex b)
{
	return make_complex(real_add(a.x, b.x), real_add(a.y, b.y));
}

INLINE complex sub(complex a, complex b)
{
	return make_complex(real_sub(a.x, b.x), real_sub(a.y, b.y));
}

/* a + i * b */
INLINE complex add_turned(complex a, complex b)
{
	return make_complex(real_sub(a.x, b.y), real_add(a.y, b.x));
}

/* a - i * b */
INLINE complex sub_turned(complex a, complex b)
{
	return make_complex(real_add(a.x, b.y), real_sub(a.y, b.x));
}

INLINE complex conjugate(complex a)
{
	return make_complex(a.x, real_neg(a.y));
}

INLINE complex scale(complex a, real s)
{
	return make_complex(real_mul(a.x, s), real_mul(a.y, s));
}

/* a * s + c */
INLINE complex scale_add(complex a, real s, complex c)
{
	return make_complex(real_fma(a.x, s, c.x), real_fma(a.y, s, c.y));
}

INLINE complex centre(complex a)
{
	return make_complex(real_centre(a.x), real_centre(a.y));
}

/* In: b is centred, here and in mul_add(). */
INLINE complex mul(complex a, complex b)
{
	return make_complex(real_dot(a.x, b.x, a.y, real_neg(b.y)), real_dot(a.x, b.y, a.y, b.x));
}

/* a * b + c */
INLINE complex mul_add(complex a, complex b, complex c)
{
	return make_complex(real_dot_add(a.x, b.x, a.y, real_neg(b.y), c.x), real_dot_add(a.x, b.y, a.y, b.x, c.y));
}
