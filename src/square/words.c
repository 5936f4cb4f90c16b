#include "square/words.h"

#include <stdlib.h>
#include <string.h>

#include "square/host.h"

_Static_assert(GMP_NUMB_BITS == 64, "limbs are read as 64 bits");

/* The device keeps a column's chains together and a number keeps a row's, so chains are moved in bands of rows that
 * fill whole cache lines on both sides. */
enum { BAND_ROWS = 16 };

struct chain {
	int32_t words[4];
	int64_t carry;
};

struct walk {
	uint32_t rows, strips;
	uint32_t words, small_bits, excess, phase;
	uint64_t bit;       /* where the next word starts */
	struct chain *band; /* [row][strip] */
};

static struct walk walk_start(const struct plan *plan, uint64_t p)
{
	const uint32_t rows = shape_length(&plan->columns), strips = plan->words / 4 / rows;

	return (struct walk){ rows,
			      strips,
			      plan->words,
			      p / plan->words,
			      p % plan->words,
			      .band = xcalloc((size_t)BAND_ROWS * strips, sizeof(struct chain)) };
}

/* Returns the bits of the next word and passes it. */
static unsigned walk_next(struct walk *walk)
{
	const bool big = walk->phase < walk->excess;

	walk->phase += (big ? walk->words : 0) - walk->excess;
	walk->bit += walk->small_bits + big;
	return walk->small_bits + big;
}

static uint32_t band_rows(const struct walk *walk, uint32_t first_row)
{
	return MIN(BAND_ROWS, walk->rows - first_row);
}

static void move_band(const struct walk *walk, uint32_t first_row, void *residue, bool to_residue)
{
	int32_t(*words)[4] = residue;
	int64_t *carries = (int64_t *)(words + walk->words / 4);

	for (size_t strip = 0; strip < walk->strips; strip++)
		for (size_t row = 0; row < band_rows(walk, first_row); row++) {
			struct chain *chain = &walk->band[row * walk->strips + strip];
			const size_t index = strip * walk->rows + first_row + row;

			if (to_residue) {
				memcpy(words[index], chain->words, sizeof(chain->words));
				carries[index] = chain->carry;
			} else {
				memcpy(chain->words, words[index], sizeof(chain->words));
				chain->carry = carries[index];
			}
		}
}

void words_from_number(const struct plan *plan, uint64_t p, const mpz_t value, void *residue)
{
	struct walk walk = walk_start(plan, p);
	mpz_t reduced, scratch;

	mpz_init_set(reduced, value);
	mpz_init(scratch);
	mersenne_reduce(reduced, p, scratch);
	for (uint32_t first_row = 0, carry = 0; first_row < walk.rows; first_row += BAND_ROWS) {
		for (size_t i = 0; i < (size_t)band_rows(&walk, first_row) * walk.strips; i++) {
			for (int k = 0; k < 4; k++) {
				const mp_size_t limb = walk.bit / 64;
				const u128 window =
					(u128)mpz_getlimbn(reduced, limb + 1) << 64 | mpz_getlimbn(reduced, limb);
				const uint32_t low = window >> walk.bit % 64;
				const unsigned bits = walk_next(&walk);
				const uint32_t word = (low & ((1U << bits) - 1)) + carry;

				carry = word >= 1U << (bits - 1);
				walk.band[i].words[k] = (int32_t)(word - (carry << bits));
			}
			walk.band[i].carry = walk.bit == p ? carry : 0;
		}
		move_band(&walk, first_row, residue, true);
	}
	mpz_clears(reduced, scratch, NULL);
	free(walk.band);
}

void words_to_number(const struct plan *plan, uint64_t p, const void *residue, mpz_t value)
{
	const mp_size_t limb_count = p / 64 + 2;
	mp_limb_t *limbs = memset(mpz_limbs_write(value, limb_count), 0, limb_count * sizeof(mp_limb_t));
	struct walk walk = walk_start(plan, p);
	int64_t carry = 0;
	mpz_t scratch;

	for (uint32_t first_row = 0; first_row < walk.rows; first_row += BAND_ROWS) {
		move_band(&walk, first_row, (void *)residue, false);
		for (size_t i = 0; i < (size_t)band_rows(&walk, first_row) * walk.strips; i++) {
			for (int k = 0; k < 4; k++) {
				const uint64_t start = walk.bit;
				const unsigned bits = walk_next(&walk);

				/* Unsigned sums, since a damaged register may hold anything. */
				carry = (int64_t)((uint64_t)carry + walk.band[i].words[k]);

				const u128 placed = (u128)(carry & ((1 << bits) - 1)) << start % 64;

				limbs[start / 64] |= (uint64_t)placed;
				limbs[start / 64 + 1] = (uint64_t)(placed >> 64);
				carry >>= bits;
			}
			carry = (int64_t)((uint64_t)carry + walk.band[i].carry);
		}
	}
	mpz_limbs_finish(value, limb_count);
	mpz_init_set_si(scratch, carry);
	mpz_add(value, value, scratch);
	mersenne_reduce(value, p, scratch);
	mpz_clear(scratch);
	free(walk.band);
}
