/* Two transforms of one length, called sides, done by a work group in three stages.
 *
 * An input's index has the digits (a, b, c), most significant first. Each stage turns one digit into a
 * digit of the frequency, least significant first. Values stay in registers, and change hands through local memory
 * between stages. In the paired stage a work item has the same butterfly of both sides, as u[side * radix + i]. In
 * the others it has one side or both, and a butterfly for each round, as u[(round * sides + side) * radix + i].
 *
 * After stage A, values with different digits a never meet again. So the group splits into teams that share those
 * digits out, and where a team is a warp, stages B and C need no barrier between them.
 *
 * Build options: RADIX_A, RADIX_B, RADIX_C and their ROOTS_A, ROOTS_B, ROOTS_C; TEAMS, which divides RADIX_A and
 * THREADS; PLANES, 2 if local memory holds real and imaginary parts at once, else 1; A_STRIDE and B_STRIDE, of those
 * digits in a plane; ROWS, 1 for the row kernels and 0 for the column kernels. */

enum stage {
	STAGE_A,
	STAGE_B,
	STAGE_C,
};

/* Carries join the two columns of a strip in time; the product joins two rows in frequency. */
#define PAIRED (ROWS ? STAGE_C : STAGE_A)
#define LENGTH (RADIX_A * RADIX_B * RADIX_C)
#define MAX_HELD 48 /* values in a work item */

#define DIGITS (RADIX_B + RADIX_C - 2 * ROWS) /* rows never read the twiddles of b = 0 and c = 0 */
#define PLANE_LENGTH (RADIX_A * A_STRIDE)

/* Weights are part of a column's twiddles, which so differ between the directions. The fused kernel needs both. */
#ifdef SEGMENTS
#define DIRECTIONS 2
#else
#define DIRECTIONS 1
#endif

constant ulong roots_a[] = { ROOTS_A }, roots_b[] = { ROOTS_B }, roots_c[] = { ROOTS_C };

typedef struct __attribute__((aligned(16))) {
	real side[2];
} real_pair;

/* What a group keeps in local memory. The twiddles are there since a global load, even one that hits the cache, queues
 * behind the data of other groups.
 *
 * Each digit of the frequency meets each later digit of the index in a twiddle: with e(x) = exp(-2 pi i x) and A, B, C
 * the radices, e(ab / AB), e(ac / ABC) and e(bc / BC). The paired stage applies two of these as one product, which its
 * sides share: rows take both twiddles of c before stage C, and columns both of a after stage A. In a row, the
 * frequency from the passes before meets all three digits too. */
struct transform {
	real_pair planes[PLANES * PLANE_LENGTH];
	complex turns[RADIX_A];                    /* rows only: the twiddles before stage A */
	complex by_a[DIRECTIONS][RADIX_A][DIGITS]; /* with each b, then with each c */
	complex c_by_b[RADIX_C][RADIX_B];
};

/* In a row, by_a is for a transform on its own, and turns holds what the row's frequency adds: for each value of a,
 * then for the digits of by_a. A barrier must follow. */
INLINE void transform_fill(local struct transform *transform, global const complex *c_by_b, global const complex *by_a,
			   global const complex *turns)
{
	const int with_a = DIRECTIONS * RADIX_A * DIGITS, with_b = RADIX_C * RADIX_B;

	UNROLLED_FOR(int done = 0; done < ROWS * RADIX_A; done += THREADS)
		transform->turns[share_of(done, RADIX_A)] = turns[share_of(done, RADIX_A)];
	UNROLLED_FOR(int done = 0; done < with_a; done += THREADS) {
		const uint k = share_of(done, with_a), a = k / DIGITS, digit = k % DIGITS;

		transform->by_a[a / RADIX_A][a % RADIX_A][digit] =
			ROWS ? centre(mul(by_a[k], turns[RADIX_A + digit])) : by_a[k];
	}
	UNROLLED_FOR(int done = 0; done < with_b; done += THREADS) {
		const uint k = share_of(done, with_b);

		transform->c_by_b[k / RADIX_B][k % RADIX_B] = c_by_b[k];
	}
}

INLINE int radix(enum stage stage)
{
	return stage == STAGE_A ? RADIX_A : stage == STAGE_B ? RADIX_B : RADIX_C;
}

INLINE struct roots roots_of(enum stage stage)
{
	const struct roots roots = { stage == STAGE_A ? roots_a : stage == STAGE_B ? roots_b : roots_c, radix(stage) };

	return roots;
}

/* With two planes, which are for CPUs, every stage takes both sides: they then share twiddles and addresses. */
INLINE int sides(enum stage stage)
{
	return PLANES == 2 ? 2 : 1 + (stage == PAIRED);
}

INLINE int jobs(enum stage stage)
{
	return 2 * LENGTH / (radix(stage) * sides(stage));
}

INLINE int teams(enum stage stage)
{
	return stage == STAGE_A ? 1 : TEAMS;
}

/* 1 in the paired stage. */
INLINE int rounds(enum stage stage)
{
	return (jobs(stage) + THREADS - 1) / THREADS;
}

/* A work item's share of one round. A butterfly is named by the two digits that its stage leaves alone. */
struct job {
	bool exists; /* if not, it repeats the last one's loads and stores nothing */
	uint butterfly, side;
	uint high, low; /* the butterfly's digits: (b, c) in stage A, (a, c) in B and (a, b) in C */
};

INLINE struct job job_of(enum stage stage, int round)
{
	const uint members = THREADS / teams(stage), share = jobs(stage) / teams(stage), id = get_local_id(0);
	const uint team = teams(stage) == 1 ? 0 : id / members, own = id - team * members + round * members;
	const bool exists = (round + 1) * members <= share || own < share;
	const uint index = team * share + (exists ? own : share - 1), butterfly = index * sides(stage) / 2;
	const uint lows = stage == STAGE_C ? RADIX_B : RADIX_C;
	const struct job job = { exists, butterfly, sides(stage) == 2 ? 0 : index % 2, butterfly / lows,
				 butterfly % lows };

	return job;
}

/* The job of u[index * radix] to u[index * radix + radix - 1]. */
INLINE struct job side_of(enum stage stage, int index)
{
	struct job job = job_of(stage, index / sides(stage));

	job.side += index % sides(stage);
	return job;
}

/* Whether a work item skips its arithmetic. That gains nothing while others in its warp have some. */
INLINE bool idles(enum stage stage, struct job job)
{
#ifdef PTX
	if (teams(stage) > 1)
		return false;
#endif
	return !job.exists;
}

/* Of a butterfly's first value in a plane. */
INLINE uint place(enum stage stage, struct job job)
{
	if (stage == STAGE_A)
		return job.high * B_STRIDE + job.low;
	return job.high * A_STRIDE + job.low * (stage == STAGE_B ? 1 : B_STRIDE);
}

INLINE uint place_stride(enum stage stage)
{
	return stage == STAGE_A ? A_STRIDE : stage == STAGE_B ? B_STRIDE : 1;
}

/* The real part for 0, and the imaginary part for 1. */
INLINE real *part_of(complex *z, int part)
{
	return (real *)z + part;
}

INLINE void move_part(complex *z, enum stage stage, struct job job, int part, local real_pair *pair, bool to_plane)
{
	real *const mine = part_of(z, part), *const other = part_of(z + radix(stage), part);

	if (stage != PAIRED && to_plane) {
		pair->side[job.side] = *mine;
	} else if (stage != PAIRED) {
		*mine = pair->side[job.side];
	} else if (to_plane) {
		const real_pair both = { { *mine, *other } };

		*pair = both;
	} else {
		const real_pair both = *pair;

		*mine = both.side[0];
		*other = both.side[1];
	}
}

/* Moves the real or imaginary parts of a stage's values to their places in a plane, or back. */
INLINE void move_parts(complex *u, enum stage stage, int part, local real_pair *plane, bool to_plane)
{
	const int n = radix(stage);

	UNROLLED_FOR(int round = 0; round < rounds(stage); round++) {
		const struct job job = job_of(stage, round);
		local real_pair *const first = plane + opaque(place(stage, job));

#ifdef PTX
		/* Reading and dropping another's values is harmless here, and spares a branch. */
		const bool takes_part = job.exists || !to_plane;
#else
		const bool takes_part = job.exists;
#endif

		if (!takes_part)
			continue;
		UNROLLED_FOR(int i = 0; i < n; i++)
			move_part(u + round * n + i, stage, job, part, first + i * place_stride(stage), to_plane);
	}
}

INLINE void move_values(complex *u, enum stage stage, local complex *room, bool to_room)
{
	const int n = radix(stage);

	UNROLLED_FOR(int round = 0; round < rounds(stage); round++) {
		const struct job job = job_of(stage, round);

		if (!job.exists)
			continue;
		UNROLLED_FOR(int i = 0; i < sides(stage) * n; i++) {
			local complex *const at =
				room + 2 * (place(stage, job) + i % n * place_stride(stage)) + job.side + i / n;

			if (to_room)
				*at = u[round * sides(stage) * n + i];
			else
				u[round * sides(stage) * n + i] = *at;
		}
	}
}

/* Waits for the work items that exchange values between two stages. */
INLINE void meet(enum stage from, enum stage to)
{
#if defined(PTX) && PTX >= 70 && THREADS == 32 * TEAMS
	if (from != STAGE_A && to != STAGE_A) {
		__asm__ volatile("bar.warp.sync -1;" ::: "memory");
		return;
	}
#endif
	barrier(CLK_LOCAL_MEM_FENCE);
}

/* No barrier is needed before the first write: it goes to the places that this work item read last. */
INLINE void exchange(complex *u, enum stage from, enum stage to, local struct transform *transform)
{
	if (PLANES == 2) {
		move_values(u, from, (local complex *)transform->planes, true);
		meet(from, to);
		move_values(u, to, (local complex *)transform->planes, false);
		return;
	}
	move_parts(u, from, 0, transform->planes, true);
	meet(from, to);
	move_parts(u, to, 0, transform->planes, false);
	meet(from, to);
	move_parts(u, from, 1, transform->planes, true);
	meet(from, to);
	move_parts(u, to, 1, transform->planes, false);
}

INLINE complex a_by_b(local const struct transform *transform, uint a, uint b, bool inverse)
{
	return transform->by_a[inverse % DIRECTIONS][a][b - ROWS];
}

INLINE complex a_by_c(local const struct transform *transform, uint a, uint c, bool inverse)
{
	return transform->by_a[inverse % DIRECTIONS][a][DIGITS - RADIX_C + c];
}

/* For value i of a butterfly; the inverse takes its conjugate. Columns have no twiddle in stage B. */
INLINE complex twiddle_of(local const struct transform *transform, enum stage stage, struct job job, int i,
			  bool inverse)
{
	if (stage == STAGE_A && PAIRED == stage)
		return centre(mul(a_by_b(transform, i, job.high, inverse), a_by_c(transform, i, job.low, inverse)));
	if (stage != STAGE_C)
		return stage == STAGE_A ? transform->turns[i] : a_by_b(transform, job.high, i, inverse);

	const complex with_b = transform->c_by_b[i][job.low];

	return ROWS ? centre(mul(a_by_c(transform, job.high, i, inverse), with_b)) : with_b;
}

INLINE void twiddle(complex *u, local const struct transform *transform, enum stage stage, struct job job, bool inverse)
{
	if (stage == STAGE_A && PAIRED == stage) {
		const real weight =
			real_mul(a_by_b(transform, 0, job.high, inverse).x, a_by_c(transform, 0, job.low, inverse).x);

		u[0] = scale(u[0], weight);
		u[RADIX_A] = scale(u[RADIX_A], weight);
	}
	UNROLLED_FOR(int i = 1; i < radix(stage); i++) {
		const complex w = twiddle_of(transform, stage, job, i, inverse);

		UNROLLED_FOR(int side = 0; side < sides(stage); side++)
			u[side * radix(stage) + i] = mul(u[side * radix(stage) + i], inverse ? conjugate(w) : w);
	}
}

INLINE void run_stage(complex *u, local struct transform *transform, enum stage stage, bool inverse)
{
	const bool twiddles_input = ROWS ? true : stage == STAGE_C, twiddles_output = ROWS ? false : stage == STAGE_A;

	UNROLLED_FOR(int round = 0; round < rounds(stage); round++) {
		const struct job job = job_of(stage, round);
		complex *const mine = u + round * sides(stage) * radix(stage);

		if (idles(stage, job))
			continue;
		if (inverse ? twiddles_output : twiddles_input)
			twiddle(mine, transform, stage, job, inverse);
		UNROLLED_FOR(int side = 0; side < sides(stage); side++)
			dft(mine + side * radix(stage), roots_of(stage), inverse);
		if (inverse ? twiddles_input : twiddles_output)
			twiddle(mine, transform, stage, job, inverse);
	}
}

INLINE void transform_forward(complex *u, local struct transform *transform)
{
	run_stage(u, transform, STAGE_A, false);
	exchange(u, STAGE_A, STAGE_B, transform);
	run_stage(u, transform, STAGE_B, false);
	exchange(u, STAGE_B, STAGE_C, transform);
	run_stage(u, transform, STAGE_C, false);
}

/* Undoes transform_forward() and multiplies by LENGTH. */
INLINE void transform_inverse(complex *u, local struct transform *transform)
{
	run_stage(u, transform, STAGE_C, true);
	exchange(u, STAGE_C, STAGE_B, transform);
	run_stage(u, transform, STAGE_B, true);
	exchange(u, STAGE_B, STAGE_A, transform);
	run_stage(u, transform, STAGE_A, true);
}
