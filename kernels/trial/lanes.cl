/* lanes.cl - numbers that are scalars on a card and vectors on a CPU. Build options:
 *   LANES   1, 2, 4, 8 or 16
 *   PTX     1 if the compiler takes inline PTX
 */

#define JOIN_(left, right) left##right
#define JOIN(left, right) JOIN_(left, right)

/* WIDE(uint) is a type, WIDE(as_ulong) or WIDE(convert_uint) a function. */
#if LANES == 1
#define WIDE(name) name
#define ALL_LANES(comparison) (comparison)
#else
#define WIDE(name) JOIN(name, LANES)
#define ALL_LANES(comparison) all(comparison)
#endif

typedef WIDE(int) ints;
typedef WIDE(ulong) ulongs;
typedef WIDE(long) longs;

/* One of the above, seen lane by lane. */
#define BY_LANE(type)                                                                                                  \
	union {                                                                                                        \
		WIDE(type) all;                                                                                        \
		type lane[LANES];                                                                                      \
	}

/* Flags that are constants at the call must stay constants. */
#define INLINE static inline __attribute__((always_inline))

#define LOW_32 0xffffffffUL

/* Numbers modulo 2^32. Vectors keep them in 64-bit lanes, where their multiplier wants them, and ignore the top. */
#if LANES == 1
typedef uint words;
#else
typedef ulongs words;
#endif

INLINE words load_words(const uint *lanes)
{
#if LANES == 1
	return *lanes;
#else
	return WIDE(convert_ulong)(WIDE(vload)(0, lanes));
#endif
}

INLINE words low_word(ulongs n)
{
	return n & LOW_32;
}

INLINE words high_word(ulongs n)
{
	return n >> 32;
}

INLINE ulongs join_words(words high, words low)
{
#if LANES == 1
	return upsample(high, low);
#else
	return high << 32 | (low & LOW_32);
#endif
}

/* sum + a * b. NVIDIA's assembler makes one instruction of this pair, and three of any other way to write it. */
INLINE ulongs multiply_add(words a, words b, ulongs sum)
{
#if PTX && LANES == 1
	uint low, high;

	__asm__("mad.lo.cc.u32 %0, %2, %3, %4; madc.hi.u32 %1, %2, %3, %5;"
		: "=&r"(low), "=r"(high)
		: "r"(a), "r"(b), "r"(low_word(sum)), "r"(high_word(sum)));
	return join_words(high, low);
#else
	return sum + (a & LOW_32) * (b & LOW_32);
#endif
}

/* A ulong2 is a number modulo 2^128, low half first. */
INLINE ulong2 multiply_add_128(ulong a, ulong b, ulong2 addend)
{
	const ulong low = a * b + addend.x;

	return (ulong2)(low, mul_hi(a, b) + addend.y + (low < addend.x));
}

/* The bits of number from the given one up to the end of the next 32-bit word. */
INLINE ulong bits_from(ulong2 number, uint bit)
{
	const uint word[] = { number.x, number.x >> 32, number.y, number.y >> 32, 0 };

	return upsample(word[bit / 32 + 1], word[bit / 32]) >> bit % 32;
}

/* Each power_*.cl gives the same interface to powers of 2 modulo an odd q:
 *
 *   modulus_at(first, stride, j)   q = first + j * stride, for j < 2^20
 *   power_of_two(q, start)         the residue that a power starts from
 *   square(x, q, doubled)          x^2, or 2 x^2
 *   ends_at_one(&x, q, keep)       not 0 in the lanes where 2 x^2 = 1 modulo q; with keep, x becomes 2 x^2
 *   residue_digit(x, i)            x as the sum of RESIDUE_DIGITS signed digits in base 2^30
 */
#define RESIDUE_DIGITS 5
