/* The device holds s_i rotated by shift * 2^i mod p bits; the host and the checkpoints hold s_i itself.
 * The last step is taken on the host, so that no fault of the device can produce the 0 that means "prime". */
#include "primality/ll.h"

#include "primality/background.h"
#include "primality/batch.h"
#include "primality/jacobi.h"
#include "primality/residue.h"

#define JACOBI_SECONDS 3600.0

enum {
	X,
	REGISTERS,
};

struct term {
	mpz_t value;
	uint64_t iteration;
};

struct ll_lane {
	struct term latest; /* last taken from the device */
	struct term passed; /* last to pass the Jacobi check */
	uint64_t position;  /* of the device */
	uint64_t first_shift;
};

struct ll {
	struct ll_lane *lanes;
	uint32_t *counts;
	uint64_t *shifts;
	struct background *checking;
	double check_due;
};

struct lane_check {
	uint64_t p;
	struct term term;
	bool takes_last_step, sound;
	struct report factors;
};

struct check {
	VECTOR(struct lane_check) lanes;
	bool is_final;
};

static bool is_interim(const struct task_item *item)
{
	return json_object_get(item->options, "iterations");
}

static uint64_t last_iteration(const struct task_item *item)
{
	return MIN(is_interim(item) ? json_count_at(item->options, "iterations") : UINT64_MAX, item->exponent - 2);
}

static uint64_t last_on_device(const struct task_item *item)
{
	return MAX(last_iteration(item), 1) - 1;
}

double ll_squarings_left(const struct task_item *item)
{
	return last_iteration(item) - copy_iteration(item->state, COPY_LATEST);
}

static void copy_term(struct term *to, const struct term *from)
{
	mpz_set(to->value, from->value);
	to->iteration = from->iteration;
}

static void run_check(void *data)
{
	struct check *check = data;
	mpz_t divisor;

	mpz_init(divisor);
	VECTOR_FOREACH(lane, &check->lanes) {
		struct term *term = &lane->term;

		if (lane->takes_last_step) {
			mpz_mul(term->value, term->value, term->value);
			mpz_sub_ui(term->value, term->value, 2);
			residue_reduce(term->value, lane->p);
			term->iteration++;
		}
		mpz_set_ui(divisor, 1);
		lane->sound = term->iteration == 0 || jacobi_check(term->value, lane->p, divisor);
		if (mpz_cmp_ui(divisor, 1) > 0 && report_divisor(&lane->factors, lane->p, divisor) < 0)
			lane->sound = false;
	}
	mpz_clear(divisor);
}

static void free_check(void *data)
{
	struct check *check = data;

	VECTOR_FOREACH(lane, &check->lanes) {
		mpz_clear(lane->term.value);
		report_clear(&lane->factors);
	}
	vector_free(&check->lanes);
	free(check);
}

static void start_check(struct group *group, bool is_final)
{
	struct ll *ll = group->run;
	struct check *check = xcalloc(1, sizeof(*check));

	check->is_final = is_final;
	for (size_t lane = 0; lane < group->lanes; lane++) {
		struct lane_check *entry = vector_push(&check->lanes);

		entry->p = group->items[lane].exponent;
		entry->takes_last_step = is_final && last_iteration(&group->items[lane]) > 0;
		mpz_init(entry->term.value);
		copy_term(&entry->term, &ll->lanes[lane].latest);
	}
	ll->checking = background_start(run_check, free_check, check);
	ll->check_due = monotonic_seconds() + JACOBI_SECONDS;
}

static json_t *outcome_of(const struct task_item *item, const struct ll_lane *lane, const struct term *last)
{
	json_t *outcome =
		json_pack("{s:s, s:o, s:I, s:{s:i, s:i}}", "worktype", "LL", "res64", residue_hex(last->value, 64),
			  "shift-count", (json_int_t)lane->first_shift, "errors", ERROR_ROUND_OFF, 0, ERROR_JACOBI, 0);

	if (is_interim(item))
		json_object_set_new(outcome, "iteration", json_integer(last->iteration));
	else
		json_object_set_new(outcome, "status", json_string(mpz_sgn(last->value) == 0 ? "P" : "C"));
	return outcome;
}

/* Returns whether the test is over. */
static bool take_check(struct group *group, struct check *check)
{
	struct ll *ll = group->run;
	bool all_sound = true;

	for (size_t i = 0; i < group->lanes; i++) {
		struct lane_check *entry = &check->lanes.items[i];
		struct ll_lane *lane = &ll->lanes[i];

		report_move(group->report, &entry->factors);
		if (!entry->sound) {
			group_check_failed(group, i, ERROR_JACOBI);
			copy_term(&lane->latest, &lane->passed);
			checkpoint_forget(&group->checkpoints[i]);
			all_sound = false;
		} else if (!check->is_final) {
			copy_term(&lane->passed, &entry->term);
		}
	}
	if (all_sound)
		group_check_passed(group);
	if (!all_sound || !check->is_final)
		return false;
	for (size_t i = 0; i < group->lanes; i++) {
		group_report_outcome(group, i,
				     outcome_of(&group->items[i], &ll->lanes[i], &check->lanes.items[i].term));
		report_state(group->report, group->items[i].exponent, NULL);
	}
	return true;
}

static bool device_is_done(const struct group *group)
{
	const struct ll *ll = group->run;

	for (size_t lane = 0; lane < group->lanes; lane++)
		if (ll->lanes[lane].latest.iteration < last_on_device(&group->items[lane]))
			return false;
	return true;
}

static int ll_poll(struct group *group, double seconds)
{
	struct ll *ll = group->run;
	const bool at_end = device_is_done(group);

	if (at_end && group->hands_over)
		return NEED_HOST;
	if (!ll->checking && at_end)
		start_check(group, true);

	struct check *check =
		ll->checking ? background_result(ll->checking, at_end ? MAX(seconds, BRIEF_WAIT_SECONDS) : 0) : NULL;

	if (check) {
		const bool over = take_check(group, check);

		background_drop(ll->checking);
		ll->checking = NULL;
		if (over)
			return NEED_NOTHING;
	}
	return device_is_done(group) ? NEED_HOST : NEED_DEVICE;
}

/* first * 2^iteration mod p. */
static uint64_t shift_at(uint64_t first, uint64_t iteration, uint64_t p)
{
	u128 shift = first;

	for (u128 power = 2; iteration > 0; iteration /= 2, power = power * power % p)
		if (iteration % 2 == 1)
			shift = shift * power % p;
	return shift;
}

static int ll_load(struct group *group)
{
	struct ll *ll = group->run;
	int rc = group_use_machine(group, REGISTERS);
	mpz_t rotated;

	mpz_init(rotated);
	for (size_t i = 0; i < group->lanes && rc == 0; i++) {
		struct ll_lane *lane = &ll->lanes[i];
		const uint64_t p = group->items[i].exponent;

		lane->position = lane->latest.iteration;
		ll->shifts[i] = shift_at(lane->first_shift, lane->position, p);
		residue_rotate(rotated, lane->latest.value, ll->shifts[i], p);
		rc = machine_load(group->machine, X, i, rotated);
	}
	mpz_clear(rotated);
	return rc;
}

static int ll_secure(struct group *group)
{
	struct ll *ll = group->run;
	mpz_t value;
	int rc = 0;

	mpz_init(value);
	for (size_t i = 0; i < group->lanes; i++) {
		struct ll_lane *lane = &ll->lanes[i];
		const uint64_t p = group->items[i].exponent;

		if (lane->position == lane->latest.iteration)
			continue;
		rc = machine_store(group->machine, X, i, value);
		if (rc < 0)
			break;
		residue_rotate(value, value, p - ll->shifts[i], p);
		if (is_stuck(value, p)) { /* Nothing since the last value tells when it began. */
			group_check_failed(group, i, ERROR_OTHER);
		} else {
			mpz_swap(lane->latest.value, value);
			lane->latest.iteration = lane->position;
		}
	}
	mpz_clear(value);
	return rc;
}

static int ll_advance(struct group *group)
{
	struct ll *ll = group->run;
	const uint32_t stride = machine_info(group->machine).stride;
	const bool check_is_due = !ll->checking && monotonic_seconds() >= ll->check_due;
	bool at_end = true;

	for (size_t lane = 0; lane < group->lanes; lane++) {
		const uint64_t left = last_on_device(&group->items[lane]) - ll->lanes[lane].position;

		ll->counts[lane] = MIN(left, stride);
		ll->lanes[lane].position += ll->counts[lane];
		group->squarings += ll->counts[lane];
		at_end &= left <= stride;
	}

	int rc = machine_square_minus_two(group->machine, X, ll->counts, ll->shifts);

	if (rc == 0 && (at_end || check_is_due))
		rc = ll_secure(group);
	if (rc == 0 && check_is_due && !at_end)
		start_check(group, false);
	return rc;
}

static int ll_save(struct group *group)
{
	const struct ll *ll = group->run;
	int rc = 0;

	for (size_t lane = 0; lane < group->lanes && rc == 0; lane++) {
		struct checkpoint *checkpoint = &group->checkpoints[lane];
		const struct term *passed = &ll->lanes[lane].passed, *latest = &ll->lanes[lane].latest;

		rc = checkpoint_save_iteration(checkpoint, COPY_ANCHOR, passed->iteration, passed->value)
			     ?: checkpoint_save_iteration(checkpoint, COPY_LATEST, latest->iteration, latest->value);
	}
	return rc;
}

static int restore_lane(struct ll_lane *lane, struct checkpoint *checkpoint, const struct task_item *item)
{
	const uint64_t p = item->exponent;

	if (json_object_get(checkpoint->state, "shift"))
		lane->first_shift = json_count_at(checkpoint->state, "shift");
	else if (json_object_get(item->options, "shift"))
		lane->first_shift = json_count_at(item->options, "shift") % p;
	else
		lane->first_shift = 1 + random_uint64() % (p - 1);
	json_object_set_new(checkpoint->state, "shift", json_integer(lane->first_shift));

	/* The test is for odd p. Starting from 0 says that M2 is prime. */
	mpz_set_ui(lane->passed.value, p == 2 ? 0 : 4);

	const int rc =
		checkpoint_restore_iteration(checkpoint, COPY_ANCHOR, &lane->passed.iteration, lane->passed.value);

	copy_term(&lane->latest, &lane->passed);
	return rc ?: checkpoint_restore_iteration(checkpoint, COPY_LATEST, &lane->latest.iteration, lane->latest.value);
}

static int ll_open(struct group *group)
{
	struct ll *ll = group->run = xcalloc(1, sizeof(*ll));
	bool unchecked = false;
	int rc = 0;

	ll->lanes = xcalloc(group->lanes, sizeof(*ll->lanes));
	ll->counts = xcalloc(group->lanes, sizeof(*ll->counts));
	ll->shifts = xcalloc(group->lanes, sizeof(*ll->shifts));
	ll->check_due = monotonic_seconds() + JACOBI_SECONDS;
	for (size_t i = 0; i < group->lanes; i++) {
		struct ll_lane *lane = &ll->lanes[i];

		mpz_inits(lane->latest.value, lane->passed.value, NULL);
		rc = rc ?: restore_lane(lane, &group->checkpoints[i], &group->items[i]);
		unchecked |= lane->latest.iteration > lane->passed.iteration;
	}
	/* Or a run that is stopped within every hour would be checked only at its end. */
	if (rc == 0 && unchecked && !device_is_done(group))
		start_check(group, false);
	return rc;
}

static void ll_close(struct group *group)
{
	struct ll *ll = group->run;

	background_drop(ll->checking);
	for (size_t lane = 0; lane < group->lanes; lane++)
		mpz_clears(ll->lanes[lane].latest.value, ll->lanes[lane].passed.value, NULL);
	free(ll->shifts);
	free(ll->counts);
	free(ll->lanes);
	free(ll);
}

static bool ll_shares(const struct task_item *item, size_t lane)
{
	(void)item;
	(void)lane;
	return true;
}

static const struct algorithm ll_algorithm = {
	.shares = ll_shares,
	.squarings = ll_squarings_left,
	.open = ll_open,
	.close = ll_close,
	.poll = ll_poll,
	.save = ll_save,
	.load = ll_load,
	.advance = ll_advance,
	.secure = ll_secure,
};

static int ll_start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	return batch_start(&ll_algorithm, context, items, count, ret);
}

static int ll_self_test(const struct task_context *context)
{
	return batch_self_test(&ll_algorithm, context, 756839, "{\"iterations\": 300}",
			       "{\"res64\": \"38C5A284D77D3DE9\"}");
}

const struct task_kind ll_task = { .name = "ll", .self_test = ll_self_test, .start = ll_start, BATCH_OPERATIONS };
const struct task_kind ll_check_task = { .name = "ll-check", .start = ll_start, BATCH_OPERATIONS };
