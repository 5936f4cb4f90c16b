/* Between words and the values of the transform. In stage A a work item has RADIX_A chains of one strip. */

#define CHAIN_STEP (LENGTH / RADIX_A) /* rows between a work item's chains */

typedef struct __attribute__((aligned(16))) {
	int word[4];
} stored_chain;

/* A register of one lane. It takes the room of a matrix, since it may have to hold one. Chains are in the order
 * [strip][row], and each has a carry that is still to be added to the next chain of the residue. */
struct residue {
	stored_chain chains[CHAINS];
	long carries[CHAINS];
};

/* How words lie from each other. */
struct spacing {
	ulong fraction;                  /* see position_at() */
	ulong word_stride, chain_stride; /* between positions */
	ulong unused;
};

/* What depends on the exponent. Each table is there for the forward direction, then for the inverse.
 *
 * A word's weight is the product of four factors, halved whenever the sum of their phases wraps: of its strip, of its
 * place in the work item, and of the digits b and c of its row. The last two are part of the twiddles after stage A. */
struct lane {
	struct spacing spacing;
	complex by_a[2][RADIX_A * DIGITS];
	real places[2][4 * RADIX_A * WRAPS];
	real strips[STRIPS][2];
};

/* What a group keeps in local memory, for the reason given at struct transform. */
struct __attribute__((aligned(16))) strip {
	struct spacing spacing;
	real factors[DIRECTIONS][4 * RADIX_A][WRAPS]; /* of the places, times that of the strip */
	struct step step;
	uint worst; /* the round-off that the group has seen */
};

INLINE global struct residue *residue_of(global complex *reg, uint lane)
{
	return (global struct residue *)(reg + lane * MATRIX_LENGTH);
}

INLINE uint previous_row(uint strip, uint row)
{
	return strip ? row : (row ? row : LENGTH) - 1;
}

INLINE uint previous_chain(uint strip, uint row)
{
	return ((strip ? strip : STRIPS) - 1) * LENGTH + previous_row(strip, row);
}

INLINE uint first_word(uint strip, uint row)
{
	return 4 * (row * STRIPS + strip);
}

/* Takes DIRECTIONS from first_direction on. A barrier must follow. */
INLINE void strip_fill(local struct strip *shared, global const struct lane *lane, int first_direction, uint strip,
		       struct step step)
{
	const int each = 4 * RADIX_A * WRAPS;

	UNROLLED_FOR(int done = 0; done < DIRECTIONS * each; done += THREADS) {
		const uint k = share_of(done, DIRECTIONS * each), direction = first_direction + k / each;

		shared->factors[k / each][k % each / WRAPS][k % WRAPS] =
			real_mul(lane->places[direction][k % each], lane->strips[strip][direction]);
	}
	shared->spacing = lane->spacing;
	shared->step = step;
	shared->worst = 0;
}

/* A work item's chains. */
struct chains {
	local const struct strip *shared;
	uint strip, row;    /* of the first */
	struct chain first; /* and its place */
	ulong chain_stride;
	int factor;
};

INLINE struct chains chains_of(local const struct strip *shared, uint strip)
{
	local const struct spacing *const spacing = &shared->spacing;
	const struct job job = job_of(STAGE_A, 0);
	const ulong position = position_at(spacing->fraction, first_word(strip, 0)) +
			       position_step(spacing->fraction, first_word(0, job.high * RADIX_C)) +
			       position_step(spacing->fraction, first_word(0, job.low));
	const struct chains chains = {
		shared,
		strip,
		get_local_id(0),
		{ position, spacing->word_stride },
		spacing->chain_stride,
		shared->step.factor,
	};

	return chains;
}

INLINE struct chain chain_of(struct chains chains, int i)
{
	chains.first.position += i * chains.chain_stride;
	return chains.first;
}

/* What the twiddles leave of the weights, or of their inverses, for the four words of chain i. */
INLINE void chain_weights(struct chains chains, int i, bool inverse, real *weights)
{
	UNROLLED_FOR(int k = 0; k < 4; k++) {
		const uint wraps = wraps_of(chains.first.position, position_of(chain_of(chains, i), k));

		weights[k] = chains.shared->factors[inverse % DIRECTIONS][4 * i + k][wraps];
	}
}

/* Word k of chain i, among the values of stage A. */
INLINE real *value_of(complex *u, int i, int k)
{
	return part_of(u + k / 2 * RADIX_A + i, k % 2);
}

/* Turns the inverse transform's output for chain i into words, and returns the carry out of them. */
INLINE long unweigh(complex *u, struct chains chains, int i, word *words, struct watch *watch)
{
	const real values[4] = { *value_of(u, i, 0), *value_of(u, i, 1), *value_of(u, i, 2), *value_of(u, i, 3) };
	real weights[4];

	chain_weights(chains, i, true, weights);
	return carry_out(values, weights, chains.factor, words, chain_of(chains, i), watch);
}

/* One work item in a lane has anything to do. Its word may then be twice the usual size. */
INLINE void subtract_bit(word (*words)[4], struct chains chains)
{
	const struct step step = chains.shared->step;
	const uint first = first_word(chains.strip, chains.row), offset = step.word - first;
	const uint chain = offset / (WORDS / RADIX_A);

	if (step.word >= WORDS || step.word < first || offset % (WORDS / RADIX_A) >= 4)
		return;

	const word amount = word_from_integer(1 << step.bit, position_of(chain_of(chains, chain), offset % 4));

	UNROLLED_FOR(int i = 0; i < 4 * RADIX_A; i++)
		words[i / 4][i % 4] -= 4 * chain + offset % 4 == i ? amount : 0;
}

/* Turns words and the carries into their chains into the input of the forward transform. */
INLINE void weigh(complex *u, struct chains chains, word (*words)[4], const long *carries)
{
	UNROLLED_FOR(int i = 0; i < RADIX_A; i++) {
		real weights[4];

		carry_in(words[i], carries[i], chain_of(chains, i));
		chain_weights(chains, i, false, weights);
		UNROLLED_FOR(int k = 0; k < 4; k++)
			*value_of(u, i, k) = real_mul(real_from_word(words[i][k]), weights[k]);
	}
}

INLINE void residue_get(global const struct residue *residue, uint strip, stored_chain *stored, long *carries)
{
	UNROLLED_FOR(int i = 0; i < RADIX_A; i++) {
		const uint row = share_of(0, CHAIN_STEP) + i * CHAIN_STEP;

		stored[i] = residue->chains[strip * LENGTH + row];
		carries[i] = residue->carries[previous_chain(strip, row)];
	}
}

INLINE void words_from_stored(word (*words)[4], struct chains chains, stored_chain *stored)
{
	UNROLLED_FOR(int i = 0; i < RADIX_A; i++)
		UNROLLED_FOR(int k = 0; k < 4; k++)
			words[i][k] = word_from_integer(stored[i].word[k], position_of(chain_of(chains, i), k));
}

INLINE void residue_put(global struct residue *residue, struct chains chains, word (*words)[4], const long *carries)
{
	UNROLLED_FOR(int i = 0; i < RADIX_A; i++) {
		const uint index = chains.strip * LENGTH + chains.row + i * CHAIN_STEP;
		stored_chain stored;

		UNROLLED_FOR(int k = 0; k < 4; k++)
			stored.word[k] = (int)word_to_integer(words[i][k], position_of(chain_of(chains, i), k));
		residue->chains[index] = stored;
		residue->carries[index] = carries[i];
	}
}

/* result = a + sign * b + addend. result is neither a nor b. */
GROUP_KERNEL add_residues(global complex *result, global complex *a, global complex *b, int sign, int addend,
			  global const struct lane *restrict lanes, uint lane_count)
{
	const uint lane = (uint)get_global_id(0) / CHAINS, index = (uint)get_global_id(0) % CHAINS;
	const uint strip = index / LENGTH, row = index % LENGTH, previous = previous_chain(strip, row);

	if (lane >= lane_count)
		return;

	global const struct residue *const x = residue_of(a, lane), *const y = residue_of(b, lane);
	global const struct spacing *const spacing = &lanes[lane].spacing;
	const struct chain chain = { position_at(spacing->fraction, first_word(strip, row)), spacing->word_stride };
	const stored_chain left = x->chains[index], right = y->chains[index];
	stored_chain sum;
	long values[4];

	UNROLLED_FOR(int k = 0; k < 4; k++)
		values[k] = left.word[k] + sign * right.word[k];
	values[0] += x->carries[previous] + sign * y->carries[previous] + (index == 0 ? addend : 0);
	residue_of(result, lane)->carries[index] = balance(values, sum.word, chain);
	residue_of(result, lane)->chains[index] = sum;
}
