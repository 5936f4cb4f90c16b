/* The matrix of one lane, and where it lies, half transformed, between the column and the row pass.
 *
 * A residue is WORDS words. Pairs of words are complex numbers, in a matrix of COLUMN_LENGTH rows. The two adjacent
 * columns that one work group takes are a strip, and the four words that a strip has in one row are a chain.
 *
 * The order in memory is [strip][tile][row r, then row -r][column], with r from 0 to COLUMN_LENGTH / 2. A column group
 * reads one stretch, and a row group a tile of 64 bytes from every strip. Neighbours in a column group hold rows that
 * are INTERLEAVE apart, so tiles lie in runs of the same r modulo INTERLEAVE. The first run ends with the last r.
 *
 * Build options: COLUMN_LENGTH, MIDDLE and ROW_LENGTH, whose product is WORDS / 2; INTERLEAVE, the columns' RADIX_A,
 * which divides COLUMN_LENGTH / 2; THREADS, the size of a work group; MANY_LANES; AHEAD, how many groups ahead of
 * itself a group asks the cache for data, or 0. */

#define STRIPS (MIDDLE * ROW_LENGTH / 2)
#define CHAINS (STRIPS * COLUMN_LENGTH)
#define WORDS (4u * CHAINS)
#define TILES (COLUMN_LENGTH / 2 + 1)
#define RUN (COLUMN_LENGTH / 2 / INTERLEAVE)
#define MATRIX_LENGTH (4u * TILES * STRIPS)

#ifdef PTX
/* NVIDIA's assembler ignores the limit on registers if it is told the group's size. */
#define GROUP_KERNEL kernel void
#else
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#endif

/* What one lane does in one squaring. */
struct step {
	uint word;     /* 2^bit is subtracted from this word, if there is such a word */
	ushort factor; /* 1 or 3; 0 if the lane rests */
	ushort bit;
};

/* A lone lane never rests, so its kernels need not wait for the step before they load. */
INLINE bool rests(struct step step)
{
	return MANY_LANES ? step.factor == 0 : false;
}

/* This work group's lane, and its number among the lane's groups. */
struct group {
	uint lane, index;
};

INLINE struct group group_of(uint groups_per_lane)
{
	const uint id = get_group_id(0), lane = MANY_LANES ? id / groups_per_lane : 0;
	const struct group group = { lane, id - lane * groups_per_lane };

	return group;
}

/* Which of count elements a work item takes, after the first done. Spare work items repeat the last, so that no
 * branch keeps loads from overlapping. */
INLINE uint share_of(int done, uint count)
{
	return min((uint)get_local_id(0) + done, count - 1);
}

/* upper says that row > COLUMN_LENGTH / 2, which callers often know at build time. */
INLINE uint matrix_index(uint row, bool upper, uint strip)
{
	const uint lower = upper ? COLUMN_LENGTH - row : row, run = lower % INTERLEAVE;

	return 4 * (strip * TILES + run * RUN + (run > 0) + lower / INTERLEAVE) + 2 * upper;
}

/* The rows below COLUMN_LENGTH / 2, in the order of memory. */
INLINE uint lower_row(uint rank)
{
	return rank / RUN + rank % RUN * INTERLEAVE;
}

/* Has the group ask for the same tiles of several strips, which keeps memory busy while it computes. */
INLINE void matrix_prefetch(global const complex *first, int strips, int tiles)
{
	UNROLLED_FOR(int done = 0; done < strips * tiles; done += THREADS) {
		const uint index = share_of(done, strips * tiles);
		global const complex *const tile = first + 4 * (index / tiles * TILES + index % tiles);

#ifdef PTX
		__asm__ volatile("prefetch.global.L2 [%0];" ::"l"(tile));
#else
		prefetch((global const ulong8 *)tile, 1);
#endif
	}
}
