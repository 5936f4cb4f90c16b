/* The passes that cut each row of the matrix into MIDDLE rows, and join them again, where it is too long for a work
 * group. Build option: ROOTS_MIDDLE. */

constant ulong roots_middle[] = { ROOTS_MIDDLE };

/* twiddles[i][row % INTERLEAVE][row / INTERLEAVE] is exp(-2 pi i * i * row / ROW_COUNT), so that neighbours in the
 * matrix are neighbours there. */
INLINE void middle_pass(global complex *matrix, global const complex *twiddles, global const struct step *steps,
			bool inverse)
{
	const struct group group = group_of((COLUMN_LENGTH * ROW_LENGTH + THREADS - 1) / THREADS);
	/* Work items follow the order of memory. Rows 0 and COLUMN_LENGTH / 2, each alone in its tile, count as a pair.
	 */
	const uint lane = group.lane, item = group.index * THREADS + (uint)get_local_id(0);
	const uint slot = item / 2 % COLUMN_LENGTH, strip = item / 2 / COLUMN_LENGTH;
	const uint row = slot == 1  ? COLUMN_LENGTH / 2
			 : slot % 2 ? COLUMN_LENGTH - lower_row(slot / 2)
				    : lower_row(slot / 2);
	const uint stride = matrix_index(0, false, ROW_LENGTH / 2);
	const struct roots roots = { roots_middle, MIDDLE };
	complex u[MIDDLE];

	if (strip >= ROW_LENGTH / 2 || rests(steps[lane]))
		return;
	matrix += lane * MATRIX_LENGTH + matrix_index(row, row > COLUMN_LENGTH / 2, strip) + item % 2;
	twiddles += row % INTERLEAVE * (COLUMN_LENGTH / INTERLEAVE) + row / INTERLEAVE;
	UNROLLED_FOR(int i = 0; i < MIDDLE; i++)
		u[i] = matrix_get(matrix + (inverse ? middle_part(row, i) : i) * stride);
	if (inverse)
		dft(u, roots, true);
	UNROLLED_FOR(int i = 1; i < MIDDLE; i++) {
		const complex w = twiddles[i * COLUMN_LENGTH];

		u[i] = mul(u[i], inverse ? conjugate(w) : w);
	}
	if (!inverse)
		dft(u, roots, false);
	UNROLLED_FOR(int i = 0; i < MIDDLE; i++)
		matrix_put(matrix + (inverse ? i : middle_part(row, i)) * stride, u[i]);
}

GROUP_KERNEL middle_forward(global complex *matrix, global const complex *restrict twiddles,
			    global const struct step *restrict steps, uint first_step)
{
	middle_pass(matrix, twiddles, steps + first_step, false);
}

GROUP_KERNEL middle_inverse(global complex *matrix, global const complex *restrict twiddles,
			    global const struct step *restrict steps, uint first_step)
{
	middle_pass(matrix, twiddles, steps + first_step, true);
}
