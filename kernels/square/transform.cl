/* Two transforms of one length, called sides, done by a work group in three stages.
 *
 * An input's index has the digits (a, b, c), most significant first. Each stage turns one digit into a
 * digit of the frequency, least significant first. Values stay in registers, and change hands through local memory
 * between stages. In the paired stage a work item has the same butterfly of both sides, as u[side * radix + i]. In
 * the others it has one side, and a butterfly for each round, as u[round * radix + i].
 *
 * Build options: RADIX_A, RADIX_B, RADIX_C and their ROOTS_A, ROOTS_B, ROOTS_C; PLANES, 2 if local memory
 * holds real and imaginary parts at once, else 1; ROWS, 1 for the row kernels and 0 for the column kernels. */

enum stage {
	STAGE_A,
	STAGE_B,
	STAGE_C,
};

/* Carries join the two columns of a strip in time; the product joins two rows in frequency. */
#define PAIRED (ROWS ? STAGE_C : STAGE_A)
#define LENGTH (RADIX_A * RADIX_B * RADIX_C)
#define MAX_HELD 48 /* values in a work item */

/* An odd distance between values of a keeps all three stages off each other's banks when 8 divides RADIX_A. */
#define A_STRIDE (RADIX_B * RADIX_C | 1)
#define PLANE_LENGTH (RADIX_A * A_STRIDE)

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
	complex turns[RADIX_A];                      /* rows only: the twiddles before stage A */
	complex by_a[RADIX_A * (RADIX_B + RADIX_C)]; /* see by_a() */
	complex c_by_b[RADIX_C][RADIX_B];
};

/* The twiddle of a with the digit b, or with c for RADIX_B + c. What differs between work items varies fastest. */
INLINE complex by_a(local const struct transform *transform, uint a, uint digit)
{
	return ROWS ? (transform->by_a + opaque(a))[digit * RADIX_A]
		    : (transform->by_a + opaque(digit))[a * (RADIX_B + RADIX_C)];
}

/* twiddles holds by_a and c_by_b for a transform on its own. turns holds what a row's frequency adds, for each value
 * of a, then of b, then of c. A barrier must follow. */
INLINE void transform_fill(local struct transform *transform, global const complex *twiddles,
			   global const complex *turns)
{
	const int with_a = RADIX_A * (RADIX_B + RADIX_C), with_b = RADIX_C * RADIX_B;

	UNROLLED_FOR(int done = 0; done < ROWS * RADIX_A; done += THREADS)
		transform->turns[share_of(done, RADIX_A)] = turns[share_of(done, RADIX_A)];
	UNROLLED_FOR(int done = 0; done < with_a; done += THREADS) {
		const uint k = share_of(done, with_a);

		transform->by_a[k] = ROWS ? mul(twiddles[k], turns[RADIX_A + k / RADIX_A]) : twiddles[k];
	}
	UNROLLED_FOR(int done = 0; done < with_b; done += THREADS) {
		const uint k = share_of(done, with_b);

		transform->c_by_b[k / RADIX_B][k % RADIX_B] = twiddles[with_a + k];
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

INLINE int sides(enum stage stage)
{
	return stage == PAIRED ? 2 : 1;
}

INLINE int jobs(enum stage stage)
{
	return 2 * LENGTH / (radix(stage) * sides(stage));
}

/* 1 in the paired stage. */
INLINE int rounds(enum stage stage)
{
	return (jobs(stage) + THREADS - 1) / THREADS;
}

/* A work item's share of one round. Input i of butterfly n has the index n + i * LENGTH / radix in stage A, and
 * output i has that frequency in stage C. */
struct job {
	bool exists; /* if not, it repeats the last one's loads and stores nothing */
	uint butterfly, side;
};

INLINE struct job job_of(enum stage stage, int round)
{
	const uint own = (uint)get_local_id(0) + round * THREADS;
	const bool exists = (round + 1) * THREADS <= jobs(stage) || own < jobs(stage);
	const uint index = exists ? own : jobs(stage) - 1;
	const struct job job = { exists, stage == PAIRED ? index : index / 2, stage == PAIRED ? 0 : index % 2 };

	return job;
}

INLINE uint place(enum stage stage, uint butterfly, int i)
{
	const uint a = butterfly % RADIX_A, other = butterfly / RADIX_A;

	if (stage == STAGE_A)
		return butterfly + i * A_STRIDE;
	return stage == STAGE_B ? a * A_STRIDE + other + i * RADIX_C : a * A_STRIDE + other * RADIX_C + i;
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
		local real_pair *const first = plane + opaque(place(stage, job.butterfly, 0));

#ifdef PTX
		/* Reading and dropping another's values is harmless here, and spares a branch. */
		const bool takes_part = job.exists || !to_plane;
#else
		const bool takes_part = job.exists;
#endif

		if (!takes_part)
			continue;
		UNROLLED_FOR(int i = 0; i < n; i++)
			move_part(u + round * n + i, stage, job, part, first + place(stage, 0, i), to_plane);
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
			local complex *const at = room + 2 * place(stage, job.butterfly, i % n) + job.side + i / n;

			if (to_room)
				*at = u[round * n + i];
			else
				u[round * n + i] = *at;
		}
	}
}

/* No barrier is needed before the first write: it goes to the places that this work item read last. */
INLINE void exchange(complex *u, enum stage from, enum stage to, local struct transform *transform)
{
	if (PLANES == 2) {
		move_values(u, from, (local complex *)transform->planes, true);
		barrier(CLK_LOCAL_MEM_FENCE);
		move_values(u, to, (local complex *)transform->planes, false);
		return;
	}
	move_parts(u, from, 0, transform->planes, true);
	barrier(CLK_LOCAL_MEM_FENCE);
	move_parts(u, to, 0, transform->planes, false);
	barrier(CLK_LOCAL_MEM_FENCE);
	move_parts(u, from, 1, transform->planes, true);
	barrier(CLK_LOCAL_MEM_FENCE);
	move_parts(u, to, 1, transform->planes, false);
}

/* For value i of a butterfly. Columns have no twiddle in stage B. */
INLINE complex twiddle_of(local const struct transform *transform, enum stage stage, uint butterfly, int i)
{
	const uint a = butterfly % RADIX_A;

	if (stage == STAGE_A && PAIRED == stage)
		return mul(by_a(transform, i, butterfly / RADIX_C), by_a(transform, i, RADIX_B + butterfly % RADIX_C));
	if (stage != STAGE_C)
		return stage == STAGE_A ? transform->turns[i] : by_a(transform, a, i);

	const complex with_b = transform->c_by_b[i][butterfly / RADIX_A];

	return ROWS ? mul(by_a(transform, a, RADIX_B + i), with_b) : with_b;
}

INLINE void twiddle(complex *u, local const struct transform *transform, enum stage stage, uint butterfly, bool inverse)
{
	UNROLLED_FOR(int i = 1; i < radix(stage); i++) {
		const complex w = twiddle_of(transform, stage, butterfly, i);

		UNROLLED_FOR(int side = 0; side < sides(stage); side++)
			u[side * radix(stage) + i] = mul(u[side * radix(stage) + i], inverse ? conjugate(w) : w);
	}
}

INLINE void run_stage(complex *u, local struct transform *transform, enum stage stage, bool inverse)
{
	const bool twiddles_input = ROWS ? true : stage == STAGE_C, twiddles_output = ROWS ? false : stage == STAGE_A;

	UNROLLED_FOR(int round = 0; round < rounds(stage); round++) {
		const struct job job = job_of(stage, round);
		complex *const mine = u + round * radix(stage);

		if (!job.exists)
			continue;
		if (inverse ? twiddles_output : twiddles_input)
			twiddle(mine, transform, stage, job.butterfly, inverse);
		UNROLLED_FOR(int side = 0; side < sides(stage); side++)
			dft(mine + side * radix(stage), roots_of(stage), inverse);
		if (inverse ? twiddles_input : twiddles_output)
			twiddle(mine, transform, stage, job.butterfly, inverse);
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
