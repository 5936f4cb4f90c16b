/* The passes that cut each row of the matrix into MIDDLE rows, and join them again, where it is too long for a work
 * group. Build options: ROOTS_MIDDLE; MIDDLE_ROUNDS, the butterflies of a work item. */

#define BAND_BUTTERFLIES (2 * BAND * ROW_LENGTH)

constant ulong roots_middle[] = { ROOTS_MIDDLE };

struct butterfly {
	bool exists; /* if not, it repeats the last one's loads and stores nothing */
	uint row, first;
};

/* Work items follow the order of memory. Rows 0 and COLUMN_LENGTH / 2, each alone in its tile, count as a pair. */
INLINE struct butterfly butterfly_of(uint band, uint share, int round)
{
	const uint own = (share * MIDDLE_ROUNDS + round) * THREADS + (uint)get_local_id(0);
	const uint item = min(own, BAND_BUTTERFLIES - 1u), rank = band * BAND + item / 4 % BAND;
	const uint lower = lower_row(rank), upper = rank ? COLUMN_LENGTH - lower : COLUMN_LENGTH / 2;
	const uint row = item / 2 % 2 ? upper : lower;
	const struct butterfly butterfly = {
		own < BAND_BUTTERFLIES,
		row,
		matrix_index(row, row > COLUMN_LENGTH / 2, item / 4 / BAND) + item % 2,
	};

	return butterfly;
}

/* Only cut rows are needed again soon. Whatever else stays in the cache pushes them out. */
INLINE void move_butterfly(complex *u, global complex *matrix, struct butterfly butterfly, bool is_cut, bool to_matrix)
{
	const uint stride = matrix_index(0, false, ROW_LENGTH / 2);

	UNROLLED_FOR(int i = 0; i < MIDDLE; i++) {
		global complex *const at =
			matrix + butterfly.first + (is_cut ? middle_part(butterfly.row, i) : i) * stride;

		if (to_matrix)
			value_put(at, u[i], is_cut ? KEEP_AS_USUAL : KEEP_BRIEFLY);
		else
			u[i] = value_get(at, KEEP_BRIEFLY);
	}
}

/* twiddles[i][row % INTERLEAVE][row / INTERLEAVE] is exp(-2 pi i * i * row / ROW_COUNT), so that neighbours in the
 * matrix are neighbours there. */
INLINE void run_butterfly(complex *u, global const complex *twiddles, uint row, bool inverse)
{
	const struct roots roots = { roots_middle, MIDDLE };

	twiddles += row % INTERLEAVE * (COLUMN_LENGTH / INTERLEAVE) + row / INTERLEAVE;
	if (inverse)
		dft(u, roots, true);
	UNROLLED_FOR(int i = 1; i < MIDDLE; i++) {
		const complex w = twiddles[i * COLUMN_LENGTH];

		u[i] = mul(u[i], inverse ? conjugate(w) : w);
	}
	if (!inverse)
		dft(u, roots, false);
}

/* A group's share of a band. */
INLINE void middle_share(global complex *matrix, global const complex *twiddles, uint band, uint share, bool inverse)
{
	complex u[MIDDLE_ROUNDS * MIDDLE];

	if (!butterfly_of(band, share, 0).exists)
		return;
	UNROLLED_FOR(int round = 0; round < MIDDLE_ROUNDS; round++)
		move_butterfly(u + round * MIDDLE, matrix, butterfly_of(band, share, round), inverse, false);
	UNROLLED_FOR(int round = 0; round < MIDDLE_ROUNDS; round++) {
		const struct butterfly butterfly = butterfly_of(band, share, round);

		run_butterfly(u + round * MIDDLE, twiddles, butterfly.row, inverse);
		if (butterfly.exists)
			move_butterfly(u + round * MIDDLE, matrix, butterfly, !inverse, true);
	}
}

#ifndef LAG /* then there is one band, and one round */
#define MIDDLE_KERNEL(name, inverse)                                                                                   \
	GROUP_KERNEL name(global complex *matrix, global const complex *restrict twiddles,                             \
			  global const struct step *restrict steps, uint first_step)                                   \
	{                                                                                                              \
		const struct group group = group_of((BAND_BUTTERFLIES + THREADS - 1) / THREADS);                       \
                                                                                                                       \
		if (!rests(steps[first_step + group.lane]))                                                            \
			middle_share(matrix + group.lane * MATRIX_LENGTH, twiddles, 0, group.index, inverse);          \
	}

MIDDLE_KERNEL(middle_forward, false)
MIDDLE_KERNEL(middle_inverse, true)
#endif
