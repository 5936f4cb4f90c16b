/* Where words lie, after Crandall and Fagin.
 *
 * Word j starts at bit ceil(p * j / WORDS). Its phase is -p * j mod WORDS, and its weight 2^(phase / WORDS). Words are
 * balanced: one of b bits lies between -2^(b - 1) and 2^(b - 1).
 *
 * Its position is p * j / WORDS + 1 - 2^-28 with 52 bits after the point, plus a whole number that the words of a chain
 * share. So the whole part tells where the word starts, and the fraction falls as the phase rises. Phases are at least
 * 2^-27 apart, and positions are computed to within 2^-36. */

#define POINT 52

/* Round-off is reported as the high half of a double. This is that of a NaN, for a value that did not fit. */
#define OUT_OF_RANGE 0x7fffffffu

/* The position of a chain's first word, and the distance to the next word. */
struct chain {
	ulong position, stride;
};

INLINE ulong position_of(struct chain chain, int k)
{
	return chain.position + k * chain.stride;
}

/* Of word j, with a whole part of 0. fraction is p mod WORDS over WORDS, with 64 bits after the point. */
INLINE ulong position_at(ulong fraction, uint j)
{
	return (fraction * j - (1ul << 36)) >> (64 - POINT);
}

/* What moving on by j words adds to a position, but for a whole number: the phase of j over -WORDS. */
INLINE ulong position_step(ulong fraction, uint j)
{
	return position_at(fraction, j) - position_at(fraction, 0);
}

INLINE bool phase_is_less(ulong position, ulong other)
{
	return (uint)(position >> (POINT - 32)) > (uint)(other >> (POINT - 32)) + 8;
}

INLINE uint word_bits(struct chain chain, int k)
{
	return (uint)((position_of(chain, k + 1) >> POINT) - (position_of(chain, k) >> POINT)) & 31;
}

INLINE int low_word(int value, uint bits)
{
	return (int)((uint)value << (32 - bits)) >> (32 - bits);
}

/* Makes words of four values of at most 3 * 2^61, and returns what they carry out. */
INLINE long balance(const long *values, int *words, struct chain chain)
{
	long carry = 0;

	UNROLLED_FOR(int k = 0; k < 4; k++) {
		const long sum = values[k] + carry;

		words[k] = low_word((int)sum, word_bits(chain, k));
		carry = (sum - words[k]) >> word_bits(chain, k);
	}
	return carry;
}
