/* The row pass: transforms a pair of rows, multiplies point by point, and transforms back.
 *
 * Reals packed in pairs tie frequency k to -k, and so row r to row -r. Side 1 holds the conjugate of row -r; its
 * transform under the twiddles of row r is then the conjugate at -k, in the same register as side 0 has k. Rows 0 and
 * ROW_COUNT / 2 are their own partners, and need nothing special but that they are written once.
 *
 * A band is BAND tiles of every strip; the first also has the tile of row COLUMN_LENGTH / 2. From the forward middle
 * pass to the inverse one, nothing mixes bands.
 *
 * Build options: QUARTER, the real number 1 / 4; BAND, which divides COLUMN_LENGTH / 2. */

#define ROW_COUNT (COLUMN_LENGTH * MIDDLE)
#define ROW_PAIRS (ROW_COUNT / 2 + 1)
#define TURNS (RADIX_A + DIGITS)
#define BAND_PAIRS (BAND * MIDDLE)
#define FETCHED_TILES 16

enum row_work {
	ROW_SQUARE,
	ROW_MULTIPLY,
	ROW_PREPARE,
};

/* Which part of a row of the matrix holds a frequency of the middle pass. Partners share a tile. */
INLINE uint middle_part(uint row, uint frequency)
{
	return row > COLUMN_LENGTH / 2 ? MIDDLE - 1 - frequency : frequency;
}

INLINE uint row_index(uint r, uint column)
{
	const uint row = r % COLUMN_LENGTH, strip = middle_part(row, r / COLUMN_LENGTH) * (ROW_LENGTH / 2) + column / 2;

	return matrix_index(row, row > COLUMN_LENGTH / 2, strip) + column % 2;
}

/* Pairs follow the order of memory, a band at a time. The last is one more of the first band, where two rows are alone.
 */
INLINE uint row_of_pair(uint pair)
{
	if (pair == ROW_PAIRS - 1)
		return pair;

	const uint rank = pair / BAND_PAIRS * BAND + pair % BAND, part = pair / BAND % MIDDLE;
	const uint r = rank ? lower_row(rank) + part * COLUMN_LENGTH : part * (COLUMN_LENGTH / 2);

	return MIDDLE == 1 ? r : min(r, ROW_COUNT - r);
}

/* Several groups share the asking for their tiles, so that each request is for a long stretch of memory. */
INLINE void prefetch_rows(global const complex *matrix, uint pair)
{
	const uint first_tile = pair - pair % FETCHED_TILES, strips = STRIPS / FETCHED_TILES;

	if (first_tile + FETCHED_TILES <= TILES)
		matrix_prefetch(matrix + 4 * (pair % FETCHED_TILES * strips * TILES + first_tile), strips,
				FETCHED_TILES);
}

INLINE void move_rows(complex *u, global complex *matrix, uint r, bool to_matrix)
{
	const uint partner = r ? ROW_COUNT - r : 0, stride = matrix_index(0, false, LENGTH / RADIX_A / 2);

	UNROLLED_FOR(int index = 0; index < rounds(STAGE_A) * sides(STAGE_A); index++) {
		const struct job job = side_of(STAGE_A, index);
		global complex *const first = matrix + row_index(job.side ? partner : r, job.butterfly);
		complex *const mine = u + index * RADIX_A;

		if (to_matrix && (!job.exists || (job.side && partner == r)))
			continue;
		UNROLLED_FOR(int i = 0; i < RADIX_A; i++) {
			complex z = to_matrix ? mine[i] : value_get(first + i * stride, KEEP_AS_USUAL);

			z.y = real_flip(z.y, job.side);
			if (to_matrix)
				value_put(first + i * stride, z, KEEP_AS_USUAL);
			else
				mine[i] = z;
		}
	}
}

/* With (a, b) the two sides at frequency k, (c, d) those of the other operand and t = exp(-2 pi i * k / (WORDS / 2)),
 * the cyclic product of the real words has the sides (a * c - e, b * d - e), where e = (a - b)(c - d)(1 + t) / 4. */
INLINE void multiply_points(complex *u, local const struct transform *transform, enum row_work work,
			    global complex *operand)
{
	const struct job job = job_of(STAGE_C, 0);
	const real minus_quarter = real_neg(as_real(QUARTER));

	if (work == ROW_PREPARE ? !job.exists : idles(STAGE_C, job))
		return;

	const complex first = scale(twiddle_of(transform, STAGE_C, job, 1, false), minus_quarter);

	UNROLLED_FOR(int i = 0; i < RADIX_C; i++) {
		const int index = 2 * i * jobs(STAGE_C), other = index + jobs(STAGE_C);
		const complex a = u[i], b = u[RADIX_C + i];

		if (work == ROW_PREPARE) {
			value_put(operand + job.butterfly + index, a, KEEP_AS_USUAL);
			value_put(operand + job.butterfly + other, b, KEEP_AS_USUAL);
			continue;
		}

		const complex c = work == ROW_SQUARE ? a : value_get(operand + job.butterfly + index, KEEP_AS_USUAL);
		const complex d = work == ROW_SQUARE ? b : value_get(operand + job.butterfly + other, KEEP_AS_USUAL);
		complex factor = rotate_by(first, roots_of(STAGE_C), i, RADIX_C);

		factor.x = real_add(factor.x, minus_quarter);

		const complex minus_e = mul(mul(sub(a, b), centre(sub(c, d))), centre(factor));

		u[i] = mul_add(a, centre(c), minus_e);
		u[RADIX_C + i] = mul_add(b, centre(d), minus_e);
	}
}

/* matrix and operand are those of the group's lane. */
INLINE void multiply_pair(enum row_work work, uint pair, global complex *matrix, global complex *operand,
			  global const complex *twiddles, global const complex *turns,
			  local struct transform *transform)
{
	const uint r = row_of_pair(pair);
	complex u[MAX_HELD];

	move_rows(u, matrix, r, false);
	transform_fill(transform, twiddles, twiddles + RADIX_B * RADIX_C, turns + r * TURNS);
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); /* some read what others will overwrite */
	if (AHEAD)
		prefetch_rows(matrix, pair + AHEAD);
	transform_forward(u, transform);
	multiply_points(u, transform, work, operand + r * 2 * LENGTH);
	if (work == ROW_PREPARE)
		return;
	transform_inverse(u, transform);
	move_rows(u, matrix, r, true);
}

#ifndef LAG /* else relay.cl has these kernels */
#define ROW_KERNEL(name, work)                                                                                         \
	GROUP_KERNEL name(global complex *matrix, global complex *operand, global const complex *restrict twiddles,    \
			  global const complex *restrict turns, global const struct step *restrict steps,              \
			  uint first_step)                                                                             \
	{                                                                                                              \
		local struct transform transform;                                                                      \
		const struct group group = group_of(ROW_PAIRS);                                                        \
		const uint lane_start = group.lane * MATRIX_LENGTH;                                                    \
                                                                                                                       \
		if (!rests(steps[first_step + group.lane]))                                                            \
			multiply_pair(work, group.index, matrix + lane_start, operand + lane_start, twiddles, turns,   \
				      &transform);                                                                     \
	}

ROW_KERNEL(rows_square, ROW_SQUARE)
ROW_KERNEL(rows_multiply, ROW_MULTIPLY)
ROW_KERNEL(rows_prepare, ROW_PREPARE)
#endif
