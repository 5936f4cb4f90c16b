/* Rounding and carries of the floating-point transform. carry_modular.cl has the same interface.
 *
 * A word is held times its unit, 2 to the whole part of its position. Then a carry is simply added to the next word,
 * and weights are a plain geometric series, with no wraps. */

typedef double word;

/* 2^52 + 2^50 units, and under 2^32 more: a card would spend an instruction and a register on clearing the position's
 * low half. Its sum with anything within 2^50 - 2^32 units of 0 is rounded to whole units, grows by the number of those
 * as an integer, and keeps its top 13 bits. */
INLINE double rounder(ulong position)
{
	return as_double(((position + ((1023ul + 52) << POINT)) & (0xffful << POINT | UINT_MAX)) | 1ul << 50);
}

INLINE word word_from_integer(long value, ulong position)
{
	return as_double(as_long(rounder(position)) + value) - rounder(position);
}

INLINE long word_to_integer(word value, ulong position)
{
	return as_long(value + rounder(position)) - as_long(rounder(position));
}

INLINE real real_from_word(word value)
{
	return value;
}

/* A word's factor has so many forms, each half the one before. Here the units do that. */
#define WRAPS 1

/* Which form a word takes, from its position and that of its work item's first. */
INLINE uint wraps_of(ulong first, ulong position)
{
	return 0;
}

INLINE int high_half(double a)
{
	return (int)(as_long(a) >> 32);
}

/* What a work item has seen while rounding. */
struct watch {
	int error;  /* the high half of the largest round-off less that of 1.25 * 2^52; integers order these, NaN too */
	uint range; /* has a bit from 2^19 up if a value was too large to round */
};

#define WATCH_START                                                                                                    \
	{                                                                                                              \
		INT_MIN, 0                                                                                             \
	}

/* The high half of the largest round-off, or OUT_OF_RANGE. */
INLINE uint watch_worst(struct watch watch)
{
	return watch.range >> 19 ? OUT_OF_RANGE : max(watch.error + high_half(rounder(0)), 0);
}

/* Makes words of factor * values * weights, and returns what they carry out. */
INLINE long carry_out(const real *values, const real *weights, int factor, word *words, struct chain chain,
		      struct watch *watch)
{
	double carry = 0;

	UNROLLED_FOR(int k = 0; k < 4; k++) {
		const double own = rounder(position_of(chain, k)), next = rounder(position_of(chain, k + 1));
		const double shifted = fma(values[k], weights[k], own), rounded = shifted - own;
		const double sum = k ? fma(rounded, (double)factor, carry) : rounded * factor;

		watch->error =
			max(watch->error, (high_half(fma(values[k], weights[k], -rounded)) & INT_MAX) - high_half(own));
		watch->range |= high_half(shifted) ^ high_half(own);
		carry = sum + next - next;
		words[k] = sum - carry;
#ifdef PTX
		/* Or the compiler subtracts only after the wait for carries, and keeps both terms until then. */
		__asm__ volatile("" : "+d"(words[k]));
#endif
	}
	return word_to_integer(carry, position_of(chain, 4));
}

/* Adds the carry of the chain before. The second word keeps what is left of it, which plan.c bounds. */
INLINE void carry_in(word *words, long carry, struct chain chain)
{
	const double sum = words[0] + word_from_integer(carry, chain.position), next = rounder(position_of(chain, 1));
	const double rest = sum + next - next;

	words[0] = sum - rest;
	words[1] += rest;
}
