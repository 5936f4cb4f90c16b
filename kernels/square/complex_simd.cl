/* complex.cl for doubles on a CPU, where a number is one vector register. This is 1.4 times as fast there. */

typedef double2 complex;

#define TIMES_I ((double2)(-1, 1)) /* after the parts are swapped */

INLINE complex make_complex(real x, real y)
{
	return (complex)(x, y);
}

INLINE complex add(complex a, complex b)
{
	return a + b;
}

INLINE complex sub(complex a, complex b)
{
	return a - b;
}

INLINE complex add_turned(complex a, complex b)
{
	return fma(b.yx, TIMES_I, a);
}

INLINE complex sub_turned(complex a, complex b)
{
	return fma(b.yx, -TIMES_I, a);
}

INLINE complex conjugate(complex a)
{
	return a * -TIMES_I;
}

INLINE complex scale(complex a, real s)
{
	return a * s;
}

INLINE complex scale_add(complex a, real s, complex c)
{
	return fma(a, (complex)(s), c);
}

INLINE complex centre(complex a)
{
	return a;
}

/* In the form that x86 has one instruction for. */
INLINE complex mul(complex a, complex b)
{
	const complex crossed = a.yx * b.yy;

	return (complex)(fma(a, b.xx, -crossed).x, fma(a, b.xx, crossed).y);
}

INLINE complex mul_add(complex a, complex b, complex c)
{
	return fma(a, b.xx, fma(a.yx, b.yy * TIMES_I, c));
}
