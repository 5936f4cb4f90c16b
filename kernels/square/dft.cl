/* Discrete Fourier transforms of a few numbers in registers. */

#define MAX_RADIX 24

/* The powers of exp(-2 pi i / order), from a list in the build options, so that they fold into the code. */
struct roots {
	constant ulong *bits;
	int order;
};

/* exp(-2 pi i * k / n), where n divides the order. */
INLINE complex root(struct roots roots, int k, int n)
{
	const int index = k % n * (roots.order / n);

	return make_complex(as_real(roots.bits[2 * index]), as_real(roots.bits[2 * index + 1]));
}

/* a * root(k, n), for k < n. Eighths of a turn take fewer products. */
INLINE complex rotate_by(complex a, struct roots roots, int k, int n)
{
	if (8 * k % n != 0)
		return mul(a, root(roots, k, n));

	const int eighths = 8 * k / n;

	if (eighths & 1)
		a = scale(sub_turned(a, a), root(roots, 1, 8).x);
	if (eighths & 2)
		a = make_complex(a.y, real_neg(a.x));
	return eighths & 4 ? make_complex(real_neg(a.x), real_neg(a.y)) : a;
}

INLINE void dft_odd(complex *u, int stride, int n, struct roots roots)
{
	complex sums[4], differences[4];
	const complex first = u[0];

	UNROLLED_FOR(int j = 1; j <= n / 2; j++) {
		sums[j] = add(u[j * stride], u[(n - j) * stride]);
		differences[j] = sub(u[j * stride], u[(n - j) * stride]);
		u[0] = add(u[0], sums[j]);
	}
	UNROLLED_FOR(int k = 1; k <= n / 2; k++) {
		complex even = first, odd = first;

		/* Products are summed in pairs, which halves the reductions of the exact field. */
		UNROLLED_FOR(int j = 1; j <= n / 2; j += 2) {
			const complex w = root(roots, j * k, n), v = root(roots, (j + 1) * k, n);

			if (j == n / 2) {
				even = scale_add(sums[j], w.x, even);
				odd = j == 1 ? scale(differences[j], w.y) : scale_add(differences[j], w.y, odd);
			} else {
				even.x = real_dot_add(sums[j].x, w.x, sums[j + 1].x, v.x, even.x);
				even.y = real_dot_add(sums[j].y, w.x, sums[j + 1].y, v.x, even.y);
				odd.x = real_dot(differences[j].x, w.y, differences[j + 1].x, v.y);
				odd.y = real_dot(differences[j].y, w.y, differences[j + 1].y, v.y);
			}
		}
		u[k * stride] = add_turned(even, odd);
		u[(n - k) * stride] = sub_turned(even, odd);
	}
}

/* n is 1, 2, 3, 4, 5 or 7. */
INLINE void dft_small(complex *u, int stride, int n, struct roots roots)
{
	if (n == 2) {
		const complex a = u[0], b = u[stride];

		u[0] = add(a, b);
		u[stride] = sub(a, b);
	} else if (n == 4) {
		const complex a = add(u[0], u[2 * stride]), b = add(u[stride], u[3 * stride]);
		const complex c = sub(u[0], u[2 * stride]), d = sub(u[stride], u[3 * stride]);

		u[0] = add(a, b);
		u[stride] = sub_turned(c, d);
		u[2 * stride] = sub(a, b);
		u[3 * stride] = add_turned(c, d);
	} else {
		dft_odd(u, stride, n, roots);
	}
}

/* n is small, or 8, 9 or 16, which take one step of Cooley and Tukey. */
INLINE void dft_prime_power(complex *u, int stride, int n, struct roots roots)
{
	const int second = n < 8 ? 1 : n == 9 ? 3 : 4, first = n / second;
	complex v[16];

	UNROLLED_FOR(int j = 0; j < n; j++)
		v[j] = u[j * stride];
	UNROLLED_FOR(int j = 0; j < second; j++)
		dft_small(v + j, second, first, roots);
	UNROLLED_FOR(int j = 0; j < n; j++)
		v[j] = rotate_by(v[j], roots, j / second * (j % second), n);
	UNROLLED_FOR(int k = 0; k < first; k++)
		dft_small(v + k * second, 1, second, roots);
	UNROLLED_FOR(int k = 0; k < n; k++)
		u[k * stride] = v[k % first * second + k / first];
}

/* Transforms u[0 .. order - 1], or undoes that and multiplies by the order. The order has one or two prime factors;
 * between two, Good's mapping needs no rotations. */
INLINE void dft(complex *u, struct roots roots, bool inverse)
{
	const int n = roots.order,
		  first = n % 2 == 0   ? n & -n
			  : n % 9 == 0 ? 9
			  : n % 3 == 0 ? 3
				       : n,
		  second = n / first;
	complex v[MAX_RADIX];

	UNROLLED_FOR(int j = 0; j < n; j++)
		v[j] = u[(j / second * second + j % second * first) % n];
	UNROLLED_FOR(int j = 0; j < second; j++)
		dft_prime_power(v + j, second, first, roots);
	UNROLLED_FOR(int k = 0; k < first; k++)
		dft_prime_power(v + k * second, 1, second, roots);
	UNROLLED_FOR(int k = 0; k < n; k++)
		u[inverse ? (n - k) % n : k] = v[k % first * second + k % second];
}
