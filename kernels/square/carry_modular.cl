/* Carries of the exact transform, with the interface of carry_fp64.cl. Build options: GARNER, R / q0 mod q1, centred;
 * GUARD_BITS. */

typedef int word;

INLINE word word_from_integer(long value, ulong position)
{
	return (int)value;
}

INLINE long word_to_integer(word value, ulong position)
{
	return value;
}

/* value / R; the weights make up for it. In: |value| < q. */
INLINE real real_from_word(word value)
{
	return (real)(value);
}

#define WRAPS 4

INLINE uint wraps_of(ulong first, ulong position)
{
	return phase_is_less(position, first) - (int)((long)first >> POINT);
}

/* Nothing is rounded, but a word of the product is known only modulo q0 * q1. plan.c keeps words 2^GUARD_BITS times
 * smaller than that allows, so any that is not tells of others that may have wrapped. */
struct watch {
	uint greatest; /* of the magnitudes, over q0 */
};

#define WATCH_START                                                                                                    \
	{                                                                                                              \
		0                                                                                                      \
	}

INLINE uint watch_worst(struct watch watch)
{
	return watch.greatest > Q.y / 2 >> GUARD_BITS ? OUT_OF_RANGE : 0;
}

/* The integer of least magnitude with the residues of R * a, by Garner's formula. */
INLINE long real_to_integer(real a, struct watch *watch)
{
	const int high = real_centre(real_dot((real)(a.y), (real)(GARNER), (real)(a.x), (real)(-GARNER))).y;

	watch->greatest = max(watch->greatest, abs(high));
	return wide_product(high, Q.x) + a.x;
}

INLINE long carry_out(const real *values, const real *weights, int factor, word *words, struct chain chain,
		      struct watch *watch)
{
	long integers[4];

	UNROLLED_FOR(int k = 0; k < 4; k++)
		integers[k] = real_to_integer(real_mul(values[k], weights[k]), watch) * (uint)factor;
	return balance(integers, words, chain);
}

INLINE void carry_in(word *words, long carry, struct chain chain)
{
	carry += words[0];
	words[0] = low_word((int)carry, word_bits(chain, 0));
	words[1] += (int)((carry - words[0]) >> word_bits(chain, 0));
}
