/* A stand-in for a transform's arithmetic, which tells quickly which field a device is better at. */

kernel void rate(global complex *results, uint rounds)
{
	const real seed = real_flip(as_real(QUARTER), get_global_id(0) % 2);
	const complex twiddle = centre(make_complex(as_real(QUARTER), real_mul(seed, as_real(QUARTER))));
	complex a = make_complex(seed, seed), b = twiddle;

	/* About as many sums to a product as in the transform. */
	for (uint i = 0; i < rounds; i++) {
		const complex sum = add(a, b), difference = sub(a, b);

		a = mul(add_turned(sum, difference), twiddle);
		b = mul(sub_turned(sum, difference), twiddle);
	}
	results[get_global_id(0)] = add(a, b);
}
