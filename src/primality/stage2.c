#include "primality/stage2.h"

#include <errno.h>

#include "gpu/buffer.h"
#include "primality/power.h"
#include "primality/residue.h"

/* A walk goes through x^(n^2) for n = s, s + d, s + 2d ... at two products a step. */
enum {
	PRODUCT,
	BASE,   /* x */
	VALUE,  /* x^(n^2) */
	RATIO,  /* x^(2nd + d^2) */
	GROWTH, /* x^(2d^2), prepared */
	TERM,
	POWER, /* prepared */
	TABLE,
	SPARE_REGISTERS = TABLE + 8, /* also what the prepared ones and the transform take */
};

enum {
	HOST_TABLE_BYTES = 1 << 30,
	/* A residue of 0 needs every prime factor to be smooth, which above this size means a wiped buffer. */
	ALL_SMOOTH_EXPONENT_MAX = 4096,
};

/* Where the work stands. The segments before position are done, and so many rows of the schedule with that digest. */
struct place {
	struct prime_range range;
	uint64_t position;
	uint32_t digest, row;
};

struct stage2 {
	struct group *group;
	mpz_srcptr x;
	mpz_t product;
	struct place good, saved;

	/* What the device holds. */
	struct pairing pairing;
	struct schedule schedule;
	uint32_t table_size, filled;
	uint32_t unit, r; /* where the walk that fills the table stands */
	uint32_t row;
	bool walking;
	mpz_t table_sum;
};

struct stage2 *stage2_open(struct group *group, const mpz_t x, uint64_t b1)
{
	struct stage2 *stage = xcalloc(1, sizeof(*stage));

	stage->group = group;
	stage->x = x;
	stage->good = stage->saved = (struct place){ { b1, b1 }, b1 };
	mpz_inits(stage->product, stage->table_sum, NULL);
	mpz_sub_ui(stage->product, x, 1);
	residue_reduce(stage->product, group->items->exponent);
	return stage;
}

void stage2_close(struct stage2 *stage)
{
	if (!stage)
		return;
	schedule_clear(&stage->schedule);
	mpz_clears(stage->product, stage->table_sum, NULL);
	free(stage);
}

int stage2_restore(struct stage2 *stage)
{
	json_t *where;
	const int rc = checkpoint_read(stage->group->checkpoints, COPY_LATEST, stage->product, &where);

	if (rc == 0 && where)
		stage->good = stage->saved =
			(struct place){ { json_count_at(where, "begin"), json_count_at(where, "end") },
					json_count_at(where, "position"),
					json_count_at(where, "digest"),
					json_count_at(where, "row") };
	return rc;
}

int stage2_save(struct stage2 *stage)
{
	const struct place *good = &stage->good;

	if (memcmp(good, &stage->saved, sizeof(*good)) == 0)
		return 0;
	stage->saved = *good;
	return checkpoint_write(stage->group->checkpoints, COPY_LATEST,
				json_pack("{s:I, s:I, s:I, s:I, s:I, s:i}", "begin", (json_int_t)good->range.begin,
					  "end", (json_int_t)good->range.end, "position", (json_int_t)good->position,
					  "digest", (json_int_t)good->digest, "row", (json_int_t)good->row, "table",
					  stage->table_size),
				stage->product);
}

uint64_t stage2_saved_bound(const json_t *state)
{
	return json_count_at(json_object_get(state, COPY_LATEST), "position");
}

bool stage2_reach(struct stage2 *stage, uint64_t b2)
{
	const struct prime_range range = stage->good.range, further = { range.end, b2 };

	if (stage->good.position < range.end)
		return false;
	if (b2 <= range.end)
		return true;
	stage->good = (struct place){ further, schedule_first_position(further) };
	group_reload(stage->group);
	return false;
}

mpz_srcptr stage2_product(const struct stage2 *stage)
{
	return stage->product;
}

uint64_t stage2_bound(const struct stage2 *stage)
{
	return stage->good.range.end;
}

/* Opens a machine with the largest table that pays and fits. */
static int make_room(struct stage2 *stage)
{
	struct group *group = stage->group;
	int rc = group_use_machine(group, TABLE);

	if (rc < 0)
		return rc;

	const struct machine_info info = machine_info(group->machine);
	const uint64_t room = info.backend == BACKEND_GMP ? HOST_TABLE_BYTES : buffer_room(group->context->gpu);
	size_t entries = MAX(room / info.register_bytes + TABLE, SPARE_REGISTERS) - SPARE_REGISTERS;

	do { /* Other programs may hold some of the memory that we are allowed. */
		stage->pairing = pairing_choose(stage->good.range, entries);
		stage->table_size = pairing_table_size(stage->pairing);
		rc = group_use_machine(group, TABLE + stage->table_size);
		entries = stage->table_size * 3 / 4;
	} while ((rc == -ENOMEM || rc == -ENOBUFS) && entries > 0);
	return rc;
}

/* reg = x^(a b). */
static int raise_base(const struct stage2 *stage, unsigned reg, uint64_t a, uint64_t b)
{
	mpz_t exponent;

	mpz_init_set_ui(exponent, a);
	mpz_mul_ui(exponent, exponent, b);

	const int rc = power_raise((struct power_table){ stage->group->machine, POWER, 1 }, reg, BASE, exponent);

	mpz_clear(exponent);
	return rc;
}

static int cover_small_primes(const struct stage2 *stage)
{
	struct machine *machine = stage->group->machine;
	const int rc = raise_base(stage, TERM, PAIRING_SMALL_PRIMES, 1) ?: machine_add_constant(machine, TERM, -1);

	return rc ?: machine_multiply(machine, PRODUCT, TERM);
}

int stage2_load(struct stage2 *stage)
{
	int rc = make_room(stage) ?: machine_load(stage->group->machine, PRODUCT, 0, stage->product);

	stage->filled = stage->unit = 0;
	stage->r = 1;
	stage->walking = false;
	rc = rc ?: machine_load(stage->group->machine, BASE, 0, stage->x);
	if (rc == 0 && stage->good.range.begin < PAIRING_LARGEST_SMALL_PRIME)
		rc = cover_small_primes(stage);
	return rc ?: machine_subtract(stage->group->machine, TERM, BASE, BASE);
}

static int begin_walk(const struct stage2 *stage, uint64_t start, uint64_t distance)
{
	int rc = raise_base(stage, VALUE, start, start) ?: raise_base(stage, RATIO, distance, 2 * start + distance);

	rc = rc ?: raise_base(stage, GROWTH, distance, 2 * distance);
	return rc ?: machine_prepare(stage->group->machine, GROWTH, GROWTH);
}

static int walk(struct machine *machine)
{
	return machine_multiply(machine, VALUE, RATIO) ?: machine_multiply(machine, RATIO, GROWTH);
}

/* TERM += every entry of the table. */
static int add_table(const struct stage2 *stage)
{
	int rc = 0;

	for (uint32_t entry = 0; entry < stage->table_size && rc == 0; entry++)
		rc = machine_add(stage->group->machine, TERM, TERM, TABLE + entry);
	return rc;
}

/* TERM += the difference between the walk, which ends at n, and the same power taken directly. */
static int add_drift(const struct stage2 *stage, uint64_t n)
{
	struct machine *machine = stage->group->machine;
	const int rc = raise_base(stage, RATIO, n, n) ?: machine_subtract(machine, RATIO, RATIO, VALUE);

	return rc ?: machine_add(machine, TERM, TERM, RATIO);
}

/* Takes one step over the odd r. Returns how many products that took, not counting the ends of a unit. TERM sums the
 * entries and the drift of each walk, so the table agrees with its sum only if it was computed rightly. */
static int fill_table(struct stage2 *stage)
{
	struct machine *machine = stage->group->machine;
	const uint64_t n = pairing_unit_offset(stage->pairing, stage->unit) + stage->r;
	int rc = stage->r == 1 ? begin_walk(stage, n, 2) : walk(machine);

	if (rc == 0 && pairing_has_residue(stage->pairing, stage->r))
		rc = machine_add(machine, TERM, TERM, VALUE) ?: machine_copy(machine, TABLE + stage->filled++, VALUE);
	stage->r += 2;
	if (stage->r >= stage->pairing.step / 2 || stage->filled == stage->table_size) {
		rc = rc ?: add_drift(stage, n);
		stage->r = 1;
		stage->unit++;
	}
	if (rc == 0 && stage->filled == stage->table_size)
		rc = machine_store(machine, TERM, 0, stage->table_sum);
	return rc ?: 2;
}

static uint64_t centre_of_row(const struct stage2 *stage)
{
	return (stage->schedule.first_row + stage->row) * stage->pairing.step;
}

/* On another device the rows may be others, and the segment starts over. Extra terms in the product do no harm. */
static int begin_segment(struct stage2 *stage)
{
	schedule_build(&stage->schedule, stage->pairing, stage->good.range, stage->good.position);
	stage->row = stage->schedule.digest == stage->good.digest ? stage->good.row : 0;
	stage->walking = true;
	return begin_walk(stage, centre_of_row(stage), stage->pairing.step);
}

/* Returns how many products it took. */
static int do_row(struct stage2 *stage)
{
	const uint32_t first = stage->schedule.starts[stage->row], end = stage->schedule.starts[stage->row + 1];
	struct machine *machine = stage->group->machine;
	int rc = 0;

	for (uint32_t i = first; i < end && rc == 0; i++)
		rc = machine_subtract(machine, TERM, VALUE, TABLE + stage->schedule.entries[i])
			     ?: machine_multiply(machine, PRODUCT, TERM);
	stage->row++;
	return (rc ?: walk(machine)) ?: (int)(end - first + 2);
}

/* The table's sum, plus the difference between the walk and the same power taken directly. */
static int compute_witness(const struct stage2 *stage, mpz_t ret)
{
	struct machine *machine = stage->group->machine;
	int rc = machine_load(machine, BASE, 0, stage->x);

	rc = rc ?: raise_base(stage, TERM, centre_of_row(stage), centre_of_row(stage));
	rc = rc ?: machine_subtract(machine, TERM, TERM, VALUE);
	rc = rc ?: add_table(stage);
	return rc ?: machine_store(machine, TERM, 0, ret);
}

static void keep(struct stage2 *stage, mpz_t product)
{
	mpz_swap(stage->product, product);
	stage->walking = stage->row < stage->schedule.rows;
	stage->good.digest = stage->schedule.digest;
	stage->good.row = stage->row;
	if (!stage->walking)
		stage->good = (struct place){ stage->good.range, stage->schedule.end };
	group_check_passed(stage->group);
}

int stage2_secure(struct stage2 *stage)
{
	mpz_t witness, product;

	if (!stage->walking)
		return 0;
	mpz_inits(witness, product, NULL);

	const int rc = compute_witness(stage, witness) ?: machine_store(stage->group->machine, PRODUCT, 0, product);

	if (rc == 0 && mpz_cmp(witness, stage->table_sum) == 0 &&
	    (mpz_sgn(product) != 0 || stage->group->items->exponent <= ALL_SMOOTH_EXPONENT_MAX))
		keep(stage, product);
	else if (rc == 0)
		group_check_failed(stage->group, 0, ERROR_OTHER);
	mpz_clears(witness, product, NULL);
	return rc;
}

int stage2_advance(struct stage2 *stage)
{
	const double start = stage->group->squarings, stride = machine_info(stage->group->machine).stride;

	while (stage->group->squarings - start < stride) {
		int products;

		if (stage->filled < stage->table_size)
			products = fill_table(stage);
		else if (!stage->walking)
			products = begin_segment(stage);
		else if (stage->row < stage->schedule.rows)
			products = do_row(stage);
		else
			return stage2_secure(stage);
		if (products < 0)
			return products;
		stage->group->squarings += products * STAGE2_PRODUCT_SQUARINGS;
	}
	return 0;
}
