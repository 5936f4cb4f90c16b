/* draw.cl - hands the survivors of a sieved block to the items of its group, HAND at a time.
 *
 *   draw_start(&draw, counters)                 every item calls this before the sieve, which holds the barrier
 *   draw_hand(&draw, block, length, counters, j)  fills j and returns how many of them are new: HAND until the end
 *
 * j starts at 0, and the rest of it stays within the block. counters is local uint[DRAW_COUNTERS]. */

#define HAND (CHAINS * LANES)
#define DRAW_COUNTERS 2 /* NVIDIA would draw from a single one by a costly vote of the whole warp */

#if GROUP == 1
/* A lone item lists each word's survivors in runs of a fixed length, a little more than a word mostly holds, so that a
 * CPU can foresee its branches. What a run writes past the last survivor is overwritten or ignored. */
#define RUN 11
#define SPARE (3 * RUN)

typedef struct {
	uint word, listed, list[HAND + SPARE];
} draw_state;

INLINE void draw_start(draw_state *draw, local uint *counters)
{
	*draw = (draw_state){ 0 };
}

INLINE uint draw_hand(draw_state *draw, local const uint *block, uint length, local uint *counters, uint *j)
{
	for (; draw->listed < HAND && draw->word < (length + 31) / 32; draw->word++) {
		uint survivors = ~block[draw->word], *run = draw->list + draw->listed;

		draw->listed += popcount(survivors);
		do {
#pragma unroll
			for (uint i = 0; i < RUN; i++, survivors &= survivors - 1)
				*run++ = 32 * draw->word + popcount(~survivors & (survivors - 1));
		} while (survivors);
	}

	const uint filled = min(draw->listed, (uint)HAND);

	for (uint i = 0; i < HAND; i++)
		j[i] = i < filled ? draw->list[i] : 0;
	for (uint i = 0; i < 32; i++)
		draw->list[i] = draw->list[HAND + i];
	draw->listed -= filled;
	return filled;
}

#else
/* Items take a word whenever theirs runs out, so all stay busy until the block is used up, with no list of survivors
 * and no barrier. */
typedef struct {
	uint word, survivors;
} draw_state;

INLINE void draw_start(draw_state *draw, local uint *counters)
{
	*draw = (draw_state){ 0, 0 };
	if (get_local_id(0) < DRAW_COUNTERS)
		counters[get_local_id(0)] = 0;
}

INLINE bool needs_word(const draw_state *draw, uint words)
{
	return draw->survivors == 0 && draw->word < words;
}

INLINE uint draw_hand(draw_state *draw, local const uint *block, uint length, local uint *counters, uint *j)
{
	const uint words = (length + 31) / 32, counter = get_local_id(0) % DRAW_COUNTERS;
	uint filled = 0;

#pragma unroll
	for (uint i = 0; i < HAND; i++) {
		do {
			if (needs_word(draw, words)) {
				draw->word = atomic_inc(counters + counter) * DRAW_COUNTERS + counter;
				draw->survivors = draw->word < words ? ~block[draw->word] : 0;
			}
		} while (any_in_step(needs_word(draw, words)));

		if (draw->survivors) {
			const uint bit = 31 - clz(draw->survivors);

			draw->survivors ^= 1U << bit;
			j[i] = 32 * draw->word + bit;
			filled = i + 1;
		}
	}
	return filled;
}
#endif
