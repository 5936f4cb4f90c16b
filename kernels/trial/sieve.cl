/* sieve.cl - strikes the multiples of small primes from q = first + step * (offset + wheel * j).
 *
 * A table is made once for each first, step and wheel. A work group then sieves the j of one offset in local memory,
 * and draw.cl hands out the survivors. Build options:
 *   GROUP          items in a work group
 *   SMALL_PRIMES   how many primes strike often enough to be done in bulk; with a GROUP of 1, none past 1024
 */

#define AT_ONCE 8

#if GROUP == 1
#define SET_BITS(word, bits) (*(word) |= (bits))
#else
#define SET_BITS(word, bits) atomic_or(word, bits)
#endif

/* Whether the condition holds for an item that this one should keep in step with; those all ask together. An NVIDIA
 * warp that splits in a loop with an atomic stays split, at a third of the speed, until it votes. */
INLINE bool any_in_step(bool condition)
{
#if PTX
	uint any;

	__asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.any.pred p, p, -1; selp.u32 %0, 1, 0, p; }"
			 : "=r"(any)
			 : "r"((uint)condition));
	return any;
#else
	return condition;
#endif
}

/* The first j that a prime strikes is linear in the offset, modulo the prime. As a 32-bit fraction of the prime it
 * wraps by itself: j = (origin + offset * slope) * prime / 2^32. Both are rounded at the middle offset, and the origin
 * lies half way between two j, so this is exact while (wheel / 4 + 1 / 2) * prime < 2^31. */
typedef struct {
	uint prime, origin, slope;
} sieve_entry;

/* 1 / value modulo a prime under 2^31, or 0 for 0. */
static uint inverse_modulo(uint value, uint prime)
{
	uint a = prime, b = value;
	int x = 0, y = 1;

	while (b != 0) {
		const uint quotient = a / b, rest = a - quotient * b;
		const int next = x - (int)quotient * y;

		a = b, b = rest;
		x = y, y = next;
	}
	return x < 0 ? x + prime : x;
}

/* halves / 2 as the nearest fraction of the prime. */
static uint fraction_of(ulong halves, uint prime)
{
	return ((halves << 31) + prime / 2) / prime;
}

static sieve_entry sieve_entry_of(uint prime, ulong2 first, ulong step, uint wheel)
{
	const ulong step_rest = step % prime, inverse = inverse_modulo(step_rest * wheel % prime, prime);

	/* A prime of the step or the wheel divides no q. It gets a first j that is past any block. */
	if (inverse == 0)
		return (sieve_entry){ 1U << 31, 1U << 31, 0 };

	const ulong high_rest = upsample((uint)(first.y % prime), (uint)(first.x >> 32)) % prime;
	const ulong first_rest = upsample((uint)high_rest, (uint)first.x) % prime;
	const ulong middle_j = (first_rest + step_rest * (wheel / 2)) * (prime - inverse) % prime;
	const uint slope = fraction_of(2 * (step_rest * (prime - inverse) % prime), prime);

	return (sieve_entry){ prime, fraction_of(2 * middle_j + 1, prime) - wheel / 2 * slope, slope };
}

INLINE uint first_struck(sieve_entry entry, uint offset)
{
	return mul_hi(entry.origin + offset * entry.slope, entry.prime);
}

#if GROUP == 1
#define PATTERN_WORDS 1024

/* A prime's strikes repeat every prime words, and a CPU lays such a pattern down a vector at a time. */
INLINE void strike_small(local uint *block, uint words, global const sieve_entry *table, uint primes, uint offset)
{
	uint pattern[PATTERN_WORDS];

	for (global const sieve_entry *entry = table; entry < table + primes; entry++) {
		const uint period = min(PATTERN_WORDS / entry->prime * entry->prime, words);

		for (uint i = 0; i < period; i++)
			pattern[i] = 0;
		for (uint j = first_struck(*entry, offset); j < 32 * period; j += entry->prime)
			pattern[j / 32] |= 1U << j % 32;
		for (uint start = 0; start < words && period > 0; start += period)
			for (uint i = 0, count = min(period, words - start); i < count; i++)
				(block + start)[i] |= pattern[i];
	}
}
#else
/* 32 items share a prime. Every 32nd multiple falls on the same bit of its word, so their stripes need no shifts. */
INLINE void strike_small(local uint *block, uint words, global const sieve_entry *table, uint primes, uint offset)
{
	for (uint stripe = get_local_id(0); stripe < 32 * primes; stripe += GROUP) {
		const sieve_entry entry = table[stripe / 32];
		const uint j = first_struck(entry, offset) + stripe % 32 * entry.prime, bit = 1U << j % 32;
		uint word = j / 32;

#pragma unroll 4
		for (uint left = words / entry.prime; left > 0; left--, word += entry.prime)
			SET_BITS(block + word, bit);
		if (word < words)
			SET_BITS(block + word, bit);
	}
}
#endif

/* Items take AT_ONCE primes at a time, to wait for memory only once. Past the end they repeat the last. */
INLINE void strike_singly(local uint *block, uint length, global const sieve_entry *table, uint primes, uint offset,
			  bool repeating)
{
	for (uint i = get_local_id(0); any_in_step(i < primes); i += AT_ONCE * GROUP) {
		sieve_entry entries[AT_ONCE];

#pragma unroll
		for (uint n = 0; n < AT_ONCE; n++)
			entries[n] = table[min(i + n * GROUP, primes - 1)];
#pragma unroll
		for (uint n = 0; n < AT_ONCE; n++) {
			for (uint j = first_struck(entries[n], offset); j < length; j += entries[n].prime) {
				SET_BITS(block + j / 32, 1U << j % 32);
				if (!repeating)
					break;
			}
			if (repeating)
				any_in_step(true); /* to rejoin */
		}
	}
}

/* Sets bit j of the block for each j < length that a prime of the table strikes, and the rest of the last word.
 * Only the first repeating primes may be under the length. The whole group calls this. */
INLINE void sieve_block(local uint *block, uint length, global const sieve_entry *table, uint repeating, uint primes,
			uint offset)
{
	const uint words = (length + 31) / 32, small = min(repeating, (uint)SMALL_PRIMES);

	for (uint word = get_local_id(0); word < words; word += GROUP)
		block[word] = word < length / 32 ? 0 : ~0U << length % 32;
	barrier(CLK_LOCAL_MEM_FENCE);
	strike_small(block, words, table, small, offset);
	strike_singly(block, length, table + small, repeating - small, offset, true);
	strike_singly(block, length, table + repeating, primes - repeating, offset, false);
	barrier(CLK_LOCAL_MEM_FENCE);
}
