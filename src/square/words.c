#include "square/words.h"

#include <stdlib.h>
#include <string.h>

#include "square/host.h"

_Static_assert(GMP_NUMB_BITS == 64, "limbs are read as 64 bits");

/* The device keeps a column's chains together and a number keeps a row's, so chains are moved in bands of rows that
 * fill whole cache lines on both sides. */
enum {
	BAND_ROWS = 16,
	STRIPS_AHEAD = 8, /* strips lie pages apart, where the processor does not fetch ahead by itself */
};

struct chain {
	int32_t words[4];
	int64_t carry;
};

struct band {
	uint32_t rows, strips; /* of the residue */
	struct chain *chains;
};

static struct band band_make(const struct plan *plan)
{
	const uint32_t rows = shape_length(&plan->columns), strips = plan->words / 4 / rows;

	return (struct band){ rows, strips, xcalloc((size_t)BAND_ROWS * strips, sizeof(struct chain)) };
}

static struct chain *band_row(struct band band, uint32_t row)
{
	return band.chains + (size_t)(row % BAND_ROWS) * band.strips;
}

static void band_move(struct band band, uint32_t first_row, void *residue, bool to_residue)
{
	const uint32_t end_row = MIN(first_row + BAND_ROWS, band.rows);
	int32_t(*words)[4] = residue;
	int64_t *carries = (int64_t *)(words + (size_t)band.rows * band.strips);

	for (size_t strip = 0; strip < band.strips; strip++) {
		const size_t here = strip * band.rows, ahead = MIN(strip + STRIPS_AHEAD, band.strips - 1) * band.rows;

		for (uint32_t row = first_row; row < end_row; row++) {
			struct chain *chain = band_row(band, row) + strip;

			__builtin_prefetch(&words[ahead + row]);
			__builtin_prefetch(&carries[ahead + row]);
			if (to_residue) {
				memcpy(words[here + row], chain->words, sizeof(chain->words));
				carries[here + row] = chain->carry;
			} else {
				memcpy(chain->words, words[here + row], sizeof(chain->words));
				chain->carry = carries[here + row];
			}
		}
	}
}

/* Through the words in the order of the number. A word has at most 26 bits, so two are taken at a time. */
struct walk {
	uint32_t words, small_bits, excess, phase;
	uint64_t bit; /* where the next word starts */
};

static struct walk walk_start(const struct plan *plan, uint64_t p)
{
	return (struct walk){ plan->words, p / plan->words, p % plan->words };
}

/* Returns the bits of the next word and passes it. */
static unsigned walk_next(struct walk *walk)
{
	const bool big = walk->phase < walk->excess;

	walk->phase += (big ? walk->words : 0) - walk->excess;
	walk->bit += walk->small_bits + big;
	return walk->small_bits + big;
}

static int32_t signed_low_bits(uint64_t value, unsigned bits)
{
	return (int32_t)((uint32_t)value << (32 - bits)) >> (32 - bits);
}

void words_from_number(const struct plan *plan, uint64_t p, const mpz_t value, void *residue)
{
	const struct band band = band_make(plan);
	struct walk walk = walk_start(plan, p);
	bool borrowed = false; /* by a negative word, from the next */
	mpz_t reduced, scratch;

	mpz_init2(reduced, p + 128);
	mpz_init(scratch);
	mpz_set(reduced, value);
	mersenne_reduce(reduced, p, scratch);
	mpz_setbit(reduced, p + 64); /* so that every word has a limb after its first */

	const mp_limb_t *limbs = mpz_limbs_read(reduced);

	for (uint32_t row = 0; row < band.rows; row++) {
		struct chain *chain = band_row(band, row);

		for (uint32_t strip = 0; strip < band.strips; strip++, chain++) {
			for (int k = 0; k < 4; k += 2) {
				const mp_limb_t *first = limbs + walk.bit / 64;
				const uint64_t pair = ((u128)first[1] << 64 | first[0]) >> walk.bit % 64;
				const unsigned low_bits = walk_next(&walk);
				const int32_t low = signed_low_bits(pair, low_bits);
				const int32_t high = signed_low_bits(pair >> low_bits, walk_next(&walk));

				chain->words[k] = low + borrowed;
				chain->words[k + 1] = high + (low < 0);
				borrowed = high < 0;
			}
			chain->carry = walk.bit == p && borrowed;
		}
		if ((row + 1) % BAND_ROWS == 0 || row + 1 == band.rows)
			band_move(band, row - row % BAND_ROWS, residue, true);
	}
	mpz_clears(reduced, scratch, NULL);
	free(band.chains);
}

void words_to_number(const struct plan *plan, uint64_t p, const void *residue, mpz_t value)
{
	mp_limb_t *limbs = mpz_limbs_write(value, p / 64 + 2); /* with one to spare for mpz_add() */
	const struct band band = band_make(plan);
	struct walk walk = walk_start(plan, p);
	uint64_t open_limb = 0;
	int64_t carry = 0;
	mpz_t scratch;

	for (uint32_t row = 0; row < band.rows; row++) {
		const struct chain *chain = band_row(band, row);

		if (row % BAND_ROWS == 0)
			band_move(band, row, (void *)residue, false);
		for (uint32_t strip = 0; strip < band.strips; strip++, chain++) {
			for (int k = 0; k < 4; k += 2) {
				const uint64_t start = walk.bit;
				const unsigned low_bits = walk_next(&walk), bits = low_bits + walk_next(&walk);

				/* Unsigned sums, since a damaged register may hold anything. */
				carry = (int64_t)((uint64_t)carry + chain->words[k] +
						  ((uint64_t)chain->words[k + 1] << low_bits));

				const u128 placed = (u128)(carry & ((UINT64_C(1) << bits) - 1)) << start % 64;
				const uint64_t stays_open =
					-(uint64_t)(start % 64 + bits < 64); /* a branch would miss */

				open_limb |= (uint64_t)placed;
				limbs[start / 64] = open_limb;
				open_limb = (open_limb & stays_open) | (uint64_t)(placed >> 64);
				carry >>= bits;
			}
			carry = (int64_t)((uint64_t)carry + chain->carry);
		}
	}
	limbs[p / 64] = open_limb;
	mpz_limbs_finish(value, p / 64 + 1);
	mpz_init_set_si(scratch, carry);
	mpz_add(value, value, scratch);
	mersenne_reduce(value, p, scratch);
	mpz_clear(scratch);
	free(band.chains);
}
