/* The column pass in two halves. They begin and end a run of squarings, and join its squarings in plans that are not
 * fused. */

struct column_memory {
	struct transform transform;
	struct strip strip;
};

INLINE void move_strip(complex *u, global complex *matrix, uint strip, bool to_matrix)
{
	const int step = LENGTH / RADIX_C;

	UNROLLED_FOR(int index = 0; index < rounds(STAGE_C) * sides(STAGE_C); index++) {
		const struct job job = side_of(STAGE_C, index);
		const uint first = job.high + job.low * RADIX_A;
		/* Offsets from these two are constants. */
		global complex *const rising = matrix + matrix_index(first, false, strip) + job.side;
		global complex *const falling = matrix + matrix_index(first, true, strip) + job.side;

		if (to_matrix && !job.exists)
			continue;
		UNROLLED_FOR(int i = 0; i < RADIX_C; i++) {
			const uint row = first + i * step, offset = matrix_index(i * step, false, 0);
			const bool upper =
				i * step > LENGTH / 2 || ((i + 1) * step > LENGTH / 2 + 1 && row > LENGTH / 2);
			global complex *const at = upper ? falling - offset : rising + offset;

			if (to_matrix)
				value_put(at, u[index * RADIX_C + i], KEEP_AS_USUAL);
			else
				u[index * RADIX_C + i] = value_get(at, KEEP_AS_USUAL);
		}
	}
}

/* Follows the group's loads of data, so that one wait covers all. */
INLINE void fill_memory(local struct column_memory *memory, global const complex *twiddles,
			global const struct lane *lane, bool inverse, uint strip, struct step step)
{
	const int first_direction = DIRECTIONS == 2 ? 0 : inverse;

	transform_fill(&memory->transform, twiddles, lane->by_a[first_direction], 0);
	strip_fill(&memory->strip, lane, first_direction, strip, step);
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); /* spare work items read what others will overwrite */
}

/* A barrier must come first. */
INLINE void report_worst(local const struct column_memory *memory, global uint *worst)
{
	if (get_local_id(0) == 0)
		atomic_max(worst, memory->strip.worst);
}

GROUP_KERNEL columns_begin(global complex *matrix, global complex *reg, global const complex *restrict twiddles,
			   global const struct lane *restrict lanes)
{
	local struct column_memory memory;
	const uint lane = group_of(STRIPS).lane, strip = group_of(STRIPS).index;
	const struct step unused = { 0 };
	stored_chain stored[RADIX_A];
	long carries[RADIX_A];
	complex u[MAX_HELD];

	residue_get(residue_of(reg, lane), strip, stored, carries);
	fill_memory(&memory, twiddles, lanes + lane, false, strip, unused);
	if (job_of(STAGE_A, 0).exists) {
		const struct chains chains = chains_of(&memory.strip, strip);
		word words[RADIX_A][4];

		words_from_stored(words, chains, stored);
		weigh(u, chains, words, carries);
	}
	transform_forward(u, &memory.transform);
	move_strip(u, matrix + lane * MATRIX_LENGTH, strip, true);
}

GROUP_KERNEL columns_end(global complex *matrix, global complex *reg, global const complex *restrict twiddles,
			 global const struct lane *restrict lanes, global const struct step *restrict steps,
			 uint first_step, global uint *worst)
{
	local struct column_memory memory;
	const uint lane = group_of(STRIPS).lane, strip = group_of(STRIPS).index;
	const struct step step = steps[first_step + lane];
	complex u[MAX_HELD];

	if (rests(step))
		return;
	move_strip(u, matrix + lane * MATRIX_LENGTH, strip, false);
	fill_memory(&memory, twiddles, lanes + lane, true, strip, step);
	transform_inverse(u, &memory.transform);
	if (job_of(STAGE_A, 0).exists) {
		const struct chains chains = chains_of(&memory.strip, strip);
		word words[RADIX_A][4];
		long carries[RADIX_A];
		struct watch watch = WATCH_START;

		UNROLLED_FOR(int i = 0; i < RADIX_A; i++)
			carries[i] = unweigh(u, chains, i, words[i], &watch);
		atomic_max(&memory.strip.worst, watch_worst(watch));
		subtract_bit(words, chains);
		residue_put(residue_of(reg, lane), chains, words, carries);
	}
	barrier(CLK_LOCAL_MEM_FENCE);
	report_worst(&memory, worst);
}
