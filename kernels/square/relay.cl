/* The row pass and both middle passes as one kernel, so that a band stays in the cache between them and the three
 * cross memory once.
 *
 * A band is cut in BAND_PAIRS shares, and joined in as many. Each group cuts one share, multiplies the pair that is LAG
 * behind it, and joins the share that is LAG behind that. After each of the first two steps it stamps the launch's
 * number, and waits for the stamps of the band that it needs next. Those are all from earlier groups. So as in
 * fused.cl, it is enough that groups start in order and then keep running.
 *
 * Shares and pairs count from -1 here. That is the first band's extra pair, and has nothing to cut or join.
 *
 * Build option: LAG, which is above BAND_PAIRS. */

#define SHARES (ROW_PAIRS - 1)
#define RELAY_GROUPS (ROW_PAIRS + 2 * LAG)

struct stamps {
	uint cut[RELAY_GROUPS], multiplied[RELAY_GROUPS];
};

/* Whoever sees the stamp also sees what the group wrote before its last barrier. */
INLINE void stamp_put(volatile global uint *stamp, uint launch)
{
#if defined(PTX) && PTX >= 70
	__asm__ volatile("st.release.gpu.global.b32 [%0], %1;" ::"l"(stamp), "r"(launch) : "memory");
#else
	mem_fence(CLK_GLOBAL_MEM_FENCE);
	atomic_xchg(stamp, launch);
#endif
}

INLINE uint stamp_get(volatile global uint *stamp)
{
	uint launch;

#if defined(PTX) && PTX >= 70
	__asm__ volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(launch) : "l"(stamp) : "memory");
#else
	launch = atomic_or(stamp, 0);
	mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
	return launch;
}

/* Stamps *own, and waits for the whole band of the share or pair that the group takes next, whose stamp is own[-LAG].
 */
INLINE void hand_over(volatile global uint *own, int next, uint launch)
{
	barrier(CLK_GLOBAL_MEM_FENCE);
	if (get_local_id(0) == THREADS - 1)
		stamp_put(own, launch);
	if (next >= -1 && next < SHARES) {
		/* One stamp before the band is included, which in the first band is that of the extra pair. */
		const int first = max(next, 0) / BAND_PAIRS * BAND_PAIRS - 1;

		for (int i = get_local_id(0); i <= BAND_PAIRS; i += THREADS)
			while (stamp_get(own + (first + i - next - LAG)) != launch)
				;
	}
	barrier(CLK_GLOBAL_MEM_FENCE);
}

INLINE void relay_middle(global complex *matrix, global const complex *twiddles, uint share, bool inverse)
{
	if (share < SHARES)
		middle_share(matrix, twiddles, opaque(share) / BAND_PAIRS, opaque(share) % BAND_PAIRS, inverse);
}

INLINE void relay_pass(enum row_work work, global complex *matrix, global complex *operand,
		       global const complex *twiddles, global const complex *turns, global const struct step *steps,
		       global const complex *middle_twiddles, volatile global struct stamps *stamps, uint launch,
		       local struct transform *transform)
{
	const struct group group = group_of(RELAY_GROUPS);
	const int to_cut = (int)group.index - 1, pair = to_cut - LAG, to_join = pair - LAG;

	if (rests(steps[group.lane]))
		return;
	matrix += group.lane * MATRIX_LENGTH;
	operand += group.lane * MATRIX_LENGTH;
	stamps += group.lane;
	relay_middle(matrix, middle_twiddles, to_cut, false);
	hand_over(stamps->cut + group.index, pair, launch);
	if (pair >= -1 && pair < SHARES)
		multiply_pair(work, pair < 0 ? SHARES : pair, matrix, operand, twiddles, turns, transform);
	if (work == ROW_PREPARE)
		return;
	hand_over(stamps->multiplied + group.index, to_join, launch);
	relay_middle(matrix, middle_twiddles, to_join, true);
}

#define RELAY_KERNEL(name, work)                                                                                       \
	GROUP_KERNEL name(global complex *matrix, global complex *operand, global const complex *restrict twiddles,    \
			  global const complex *restrict turns, global const struct step *restrict steps,              \
			  uint first_step, global const complex *restrict middle_twiddles,                             \
			  volatile global struct stamps *stamps, uint launch)                                          \
	{                                                                                                              \
		local struct transform transform;                                                                      \
                                                                                                                       \
		relay_pass(work, matrix, operand, twiddles, turns, steps + first_step, middle_twiddles, stamps,        \
			   launch, &transform);                                                                        \
	}

RELAY_KERNEL(rows_square, ROW_SQUARE)
RELAY_KERNEL(rows_multiply, ROW_MULTIPLY)
RELAY_KERNEL(rows_prepare, ROW_PREPARE)
