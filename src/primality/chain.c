#include "primality/chain.h"

#include <math.h>

#include "primality/power.h"

enum {
	X,       /* u_i */
	PRODUCT, /* D */
	START,   /* u_0 */
	CHECK,
	PLAIN_REGISTERS,
	TABLE = PLAIN_REGISTERS,
	WINDOW = 3, /* a larger one saves 7% of the time for twice the memory */
};

enum {
	/* A product costs about two squarings, so 0.2% at the longest. The check takes about BLOCK_STRIDES tenths of a
	 * second, which a shutdown has to wait for. */
	BLOCK_MIN = 16,
	BLOCK_MAX = 1000,
	BLOCK_STRIDES = 4,
	TAIL_MAX = 256, /* so few squarings are one block, which the check simply repeats */
};

struct stretch {
	uint32_t *lengths; /* L, per lane */
	uint32_t *counts;  /* scratch, per lane */
	uint32_t longest;
	uint32_t blocks, blocks_done;
	uint32_t offset; /* squarings into the current block */
	mpz_t digits, digit_sum;
	mpz_t *candidates; /* u_n, per lane */
};

void chain_open(struct chain *chain, struct group *group)
{
	struct stretch *stretch = xcalloc(1, sizeof(*stretch));

	*chain = (struct chain){ xcalloc(group->lanes, sizeof(*chain->lanes)), .group = group, .stretch = stretch };
	stretch->lengths = xcalloc(group->lanes, sizeof(uint32_t));
	stretch->counts = xcalloc(group->lanes, sizeof(uint32_t));
	stretch->candidates = xcalloc(group->lanes, sizeof(mpz_t));
	mpz_inits(stretch->digits, stretch->digit_sum, NULL);
	for (size_t lane = 0; lane < group->lanes; lane++)
		mpz_inits(chain->lanes[lane].value, stretch->candidates[lane], NULL);
}

void chain_close(struct chain *chain)
{
	struct stretch *stretch = chain->stretch;

	for (size_t lane = 0; lane < chain->group->lanes; lane++)
		mpz_clears(chain->lanes[lane].value, stretch->candidates[lane], NULL);
	mpz_clears(stretch->digits, stretch->digit_sum, NULL);
	free(stretch->candidates);
	free(stretch->counts);
	free(stretch->lengths);
	free(stretch);
	free(chain->lanes);
}

static uint64_t most_left(const struct chain *chain)
{
	uint64_t most = 0;

	for (size_t lane = 0; lane < chain->group->lanes; lane++)
		most = MAX(most, chain->lanes[lane].end - chain->lanes[lane].position);
	return most;
}

bool chain_done(const struct chain *chain)
{
	return most_left(chain) == 0;
}

/* Products act on all lanes, so all take the same number of blocks, and those with less to do take shorter ones. */
static void plan_stretch(struct chain *chain)
{
	const uint64_t left = most_left(chain), stride = machine_info(chain->group->machine).stride;
	const uint64_t limit = CLAMP(BLOCK_STRIDES * stride, BLOCK_MIN, BLOCK_MAX);
	struct stretch *stretch = chain->stretch;

	/* sqrt(2 * left) gives the least sum of products and check. The limit on blocks bounds what an error costs, and
	 * how long an early, low guess at the stride holds. */
	stretch->longest = left <= MIN(limit, TAIL_MAX) ? MAX(left, 1) : MIN(limit, (uint64_t)sqrt(2.0 * left));
	stretch->blocks = CLAMP(left / stretch->longest, 1, 2 * stretch->longest);
	stretch->blocks_done = stretch->offset = 0;
	mpz_set_ui(stretch->digit_sum, 0);
	for (size_t lane = 0; lane < chain->group->lanes; lane++)
		stretch->lengths[lane] =
			MIN(stretch->longest, (chain->lanes[lane].end - chain->lanes[lane].position) / stretch->blocks);
}

static struct power_table table_of(const struct chain *chain)
{
	return (struct power_table){ chain->group->machine, TABLE, WINDOW, CHECK };
}

static int load_base(const struct chain *chain)
{
	if (!chain->base)
		return 0;
	return machine_load(chain->group->machine, TABLE, 0, chain->base) ?: power_table_fill(table_of(chain));
}

int chain_load(struct chain *chain)
{
	struct group *group = chain->group;
	int rc = group_use_machine(group, PLAIN_REGISTERS + (chain->base ? POWER_TABLE_REGISTERS(WINDOW) : 0));

	/* Two loads, since an error before a copy would be in both registers, and pass the check. */
	for (size_t lane = 0; lane < group->lanes && rc == 0; lane++)
		rc = machine_load(group->machine, X, lane, chain->lanes[lane].value);
	for (size_t lane = 0; lane < group->lanes && rc == 0; lane++)
		rc = machine_load(group->machine, START, lane, chain->lanes[lane].value);
	if (rc < 0)
		return rc;
	plan_stretch(chain);
	return load_base(chain);
}

/* reg = reg^(2^count) * b^digits. */
static int raise_register(const struct chain *chain, unsigned reg, const uint32_t *counts, mpz_srcptr digits)
{
	if (!chain->exponent)
		return machine_square(chain->group->machine, reg, counts);
	if (!chain->base)
		return machine_square_times_three(chain->group->machine, reg, counts, &digits);
	return power_continue(table_of(chain), reg, counts[0], digits);
}

/* Sets the digits to the exponent's bits for count squarings from position on. */
static void take_digits(struct chain *chain, uint64_t position, uint32_t count)
{
	const uint64_t low = chain->lanes[0].end - position - count, first = low / GMP_NUMB_BITS;
	const size_t limbs = MIN(mpz_size(chain->exponent) - first, count / GMP_NUMB_BITS + 2);
	mpz_ptr digits = chain->stretch->digits;
	mpz_t window;

	mpz_fdiv_q_2exp(digits, mpz_roinit_n(window, mpz_limbs_read(chain->exponent) + first, limbs),
			low % GMP_NUMB_BITS);
	mpz_fdiv_r_2exp(digits, digits, count);
}

static int begin_block(struct chain *chain, uint64_t position)
{
	struct stretch *stretch = chain->stretch;

	if (chain->exponent) {
		take_digits(chain, position, stretch->longest);
		mpz_add(stretch->digit_sum, stretch->digit_sum, stretch->digits);
	}
	if (stretch->blocks_done == 0)
		return machine_copy(chain->group->machine, PRODUCT, X);
	return machine_multiply(chain->group->machine, PRODUCT, X);
}

/* How much of the current block a lane has done. Lanes with short blocks wait for the others. */
static uint32_t offset_of(const struct chain *chain, size_t lane)
{
	return MIN(chain->stretch->offset, chain->stretch->lengths[lane]);
}

static uint64_t position_of(const struct chain *chain, size_t lane)
{
	const struct stretch *stretch = chain->stretch;

	return chain->lanes[lane].position + (uint64_t)stretch->blocks_done * stretch->lengths[lane] +
	       offset_of(chain, lane);
}

/* Squarings until a lane's watcher wants to see it; UINT32_MAX if not in this block. */
static uint32_t until_watched(const struct chain *chain, size_t lane)
{
	const struct chain_watcher *watcher = &chain->lanes[lane].watcher;
	const uint64_t position = position_of(chain, lane);
	const uint32_t left = chain->stretch->lengths[lane] - offset_of(chain, lane);
	const uint64_t distance =
		watcher->next && left > 0 ? watcher->next(watcher->context, position) - position : UINT64_MAX;

	return distance <= left ? distance : UINT32_MAX;
}

static int show_lanes(const struct chain *chain, uint32_t count)
{
	int rc = 0;

	for (size_t lane = 0; lane < chain->group->lanes && rc == 0; lane++) {
		const struct chain_watcher *watcher = &chain->lanes[lane].watcher;
		mpz_ptr value = chain->stretch->candidates[lane];

		if (until_watched(chain, lane) != count)
			continue;
		rc = machine_store(chain->group->machine, X, lane, value);
		if (rc == 0)
			watcher->see(watcher->context, position_of(chain, lane) + count, value);
	}
	return rc;
}

/* Does up to count squarings, within one block. Returns how many. */
static int run_piece(struct chain *chain, uint32_t count)
{
	struct stretch *stretch = chain->stretch;
	const uint64_t position = position_of(chain, 0);
	int rc = stretch->offset == 0 ? begin_block(chain, position) : 0;

	count = MIN(count, stretch->longest - stretch->offset);
	for (size_t lane = 0; lane < chain->group->lanes; lane++)
		count = MIN(count, until_watched(chain, lane));
	for (size_t lane = 0; lane < chain->group->lanes; lane++) {
		stretch->counts[lane] = MIN(count, stretch->lengths[lane] - offset_of(chain, lane));
		chain->group->squarings += stretch->counts[lane];
	}
	if (chain->exponent)
		take_digits(chain, position, count);
	rc = rc ?: raise_register(chain, X, stretch->counts, stretch->digits);
	rc = rc ?: show_lanes(chain, count);
	stretch->offset = (stretch->offset + count) % stretch->longest;
	stretch->blocks_done += stretch->offset == 0;
	return rc < 0 ? rc : (int)count;
}

/* CHECK = u_0 * D^(2^L) * b^(digit sum). The base is loaded anew, lest both sides share an error in it. */
static int compute_expected(struct chain *chain)
{
	struct stretch *stretch = chain->stretch;
	struct machine *machine = chain->group->machine;
	int rc;

	if (chain->exponent) {
		mpz_fdiv_q_2exp(stretch->digits, stretch->digit_sum, stretch->longest);
		stretch->counts[0] = mpz_sizeinbase(stretch->digits, 2);
		rc = load_base(chain) ?: register_set_one(machine, CHECK);
		rc = rc ?: raise_register(chain, CHECK, stretch->counts, stretch->digits);
		rc = rc ?: machine_multiply(machine, CHECK, PRODUCT);
	} else {
		rc = machine_copy(machine, CHECK, PRODUCT);
	}
	rc = rc ?: raise_register(chain, CHECK, stretch->lengths, stretch->digit_sum);
	return rc ?: machine_multiply(machine, CHECK, START);
}

/* PRODUCT = D * u_n. u_n goes to the host and back first, so that the check covers the very value that is kept. It
 * becomes the next u_0 before it is used, so that a later error cannot be in both registers. */
static int compute_actual(struct chain *chain)
{
	struct machine *machine = chain->group->machine;
	int rc = 0;

	for (size_t lane = 0; lane < chain->group->lanes && rc == 0; lane++)
		rc = machine_store(machine, X, lane, chain->stretch->candidates[lane]);
	for (size_t lane = 0; lane < chain->group->lanes && rc == 0; lane++)
		rc = machine_load(machine, X, lane, chain->stretch->candidates[lane]);
	rc = rc ?: machine_copy(machine, START, X);
	return rc ?: machine_multiply(machine, PRODUCT, X);
}

/* Moves each lane whose two sides agree to its new good value. */
static int compare_sides(struct chain *chain)
{
	struct group *group = chain->group;
	struct stretch *stretch = chain->stretch;
	mpz_t *expected = xcalloc(group->lanes, sizeof(mpz_t)), actual;
	bool all_passed = true;
	int rc = 0;

	mpz_init(actual);
	for (size_t lane = 0; lane < group->lanes; lane++) {
		mpz_init(expected[lane]);
		rc = rc ?: machine_store(group->machine, CHECK, lane, expected[lane]);
	}
	for (size_t lane = 0; lane < group->lanes; lane++) {
		struct chain_lane *good = &chain->lanes[lane];

		rc = rc ?: machine_store(group->machine, PRODUCT, lane, actual);
		/* 0 would pass whatever happened. Only mod M2 is it a power of 3. */
		if (rc == 0 && mpz_cmp(actual, expected[lane]) == 0 &&
		    (mpz_sgn(actual) != 0 || group->items[lane].exponent == 2)) {
			mpz_swap(good->value, stretch->candidates[lane]);
			good->position += (uint64_t)stretch->blocks_done * stretch->lengths[lane];
		} else if (rc == 0) {
			group_check_failed(group, lane, ERROR_GERBICZ);
			all_passed = false;
		}
		mpz_clear(expected[lane]);
	}
	if (rc == 0 && all_passed)
		group_check_passed(group);
	mpz_clear(actual);
	free(expected);
	return rc;
}

int chain_secure(struct chain *chain)
{
	int rc = 0;

	while (chain->stretch->offset > 0 && rc >= 0)
		rc = run_piece(chain, UINT32_MAX);
	if (rc < 0 || chain->stretch->blocks_done == 0)
		return MIN(rc, 0);
	rc = compute_expected(chain) ?: compute_actual(chain);
	rc = rc ?: compare_sides(chain);
	plan_stretch(chain);
	return rc;
}

int chain_advance(struct chain *chain)
{
	const struct stretch *stretch = chain->stretch;

	for (uint32_t left = machine_info(chain->group->machine).stride; left > 0;) {
		const int done = run_piece(chain, left);

		if (done < 0)
			return done;
		if (stretch->blocks_done == stretch->blocks)
			return chain_secure(chain);
		left -= done;
	}
	return 0;
}

uint64_t chain_saved_position(const json_t *state)
{
	return copy_iteration(state, COPY_LATEST);
}

int chain_restore(struct chain *chain)
{
	int rc = 0;

	for (size_t lane = 0; lane < chain->group->lanes && rc == 0; lane++) {
		struct chain_lane *good = &chain->lanes[lane];

		good->position = 0;
		rc = checkpoint_restore_iteration(&chain->group->checkpoints[lane], COPY_LATEST, &good->position,
						  good->value);
	}
	return rc;
}

int chain_save(struct chain *chain)
{
	int rc = 0;

	for (size_t lane = 0; lane < chain->group->lanes && rc == 0; lane++)
		rc = checkpoint_save_iteration(&chain->group->checkpoints[lane], COPY_LATEST,
					       chain->lanes[lane].position, chain->lanes[lane].value);
	return rc;
}
