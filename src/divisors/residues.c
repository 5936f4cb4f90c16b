/* 2^p mod Q, for any Q >= 1. From one exponent to the next is a shift and a division, which takes less time than
 * printing the line, so no device is used. */
#include <inttypes.h>

#include "common/failure.h"
#include "common/wide.h"
#include "divisors/divisors.h"
#include "divisors/scan.h"

enum {
	ROWS_PER_STEP = 1 << 15,
	GAP_MAX = 1 << 13, /* past this, dividing the shifted residue takes longer than a fresh power */
};

struct powers {
	mpz_t modulus, scratch;
	u128 q;
};

static u128 fresh_residue(struct powers *powers, uint64_t p)
{
	mpz_set_ui(powers->scratch, 2);
	mpz_powm_ui(powers->scratch, powers->scratch, p, powers->modulus);
	return u128_from_mpz(powers->scratch);
}

static u128 shifted_residue(struct powers *powers, u128 residue, uint64_t gap)
{
	if (gap <= 64 && powers->q <= UINT64_MAX)
		return (residue << gap) % powers->q;
	u128_to_mpz(powers->scratch, residue);
	mpz_mul_2exp(powers->scratch, powers->scratch, gap);
	mpz_tdiv_r(powers->scratch, powers->scratch, powers->modulus);
	return u128_from_mpz(powers->scratch);
}

static int advance(struct scan *scan)
{
	struct powers powers = { .q = scan->job.options[OPTION_Q].high };
	struct row last = { 0, 1 % powers.q };
	u128 p;

	mpz_inits(powers.modulus, powers.scratch, NULL);
	u128_to_mpz(powers.modulus, powers.q);
	for (unsigned i = 0; i < ROWS_PER_STEP && number_walk_next(&scan->walk, &p); i++) {
		last.value = p - last.number <= GAP_MAX ? shifted_residue(&powers, last.value, p - last.number)
							: fresh_residue(&powers, p);
		last.number = p;
		*vector_push(&scan->block.rows) = last;
		scan->work++;
	}
	scan->block.end = scan->walk.place;

	const bool sound = last.value == fresh_residue(&powers, last.number); /* A slip spoils all that follow it. */

	mpz_clears(powers.modulus, powers.scratch, NULL);
	return sound ? 0 : fail(-EIO, "two ways to 2^%" PRIu64 " disagree", (uint64_t)last.number);
}

static int start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	static const struct scan_method method = { 1 << 18, advance };

	return scan_start(&method, context, items, count, ret);
}

const struct task_kind residues_task = {
	.name = "residues",
	.start = start,
	.step = scan_step,
	.checkpoint = scan_checkpoint,
	.progress = scan_progress,
	.free = scan_free,
};
