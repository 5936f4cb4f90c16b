/* In the state, the anchor is the result x of the first stage. While the member "stage1" is there, the latest copy is
 * on the way to the next such result; after that it is the product of the second stage. */
#include "primality/pm1.h"

#include <inttypes.h>
#include <math.h>

#include "common/failure.h"
#include "primality/background.h"
#include "primality/chain.h"
#include "primality/residue.h"
#include "primality/smooth.h"
#include "primality/stage2.h"

/* A power of x costs so many times as much a bit as a power of 3, which makes a long extension dearer than a new start.
 */
#define EXTENSION_COST 1.6

struct pm1 {
	struct pm1_bounds wanted;
	mpz_t x;
	uint64_t b1; /* of x; 0 while there is none */

	/* One stage is open at a time. */
	struct chain chain;
	mpz_t exponent;
	struct stage2 *stage2;

	struct background *first_gcd, *last_gcd;
	bool first_gcd_wanted;
};

struct gcd {
	uint64_t p;
	struct pm1_bounds bounds;
	mpz_t value, known;
	struct report found;
	int rc;
};

struct pm1_bounds pm1_bounds_in(const json_t *object)
{
	return (struct pm1_bounds){ json_count_at(object, "b1"), json_count_at(object, "b2") };
}

bool pm1_state_is_kept(const json_t *state)
{
	return json_object_get(state, "finished");
}

bool pm1_state_is_unfinished(const json_t *state)
{
	return state && !json_is_true(json_object_get(state, "finished"));
}

static double first_stage_squarings(uint64_t from, uint64_t to)
{
	return M_LOG2E * MIN(to, EXTENSION_COST * (to - from));
}

static double second_stage_squarings(uint64_t from, uint64_t to)
{
	return prime_range_count((struct prime_range){ from, to }) * STAGE2_PRODUCTS_PER_PRIME *
	       STAGE2_PRODUCT_SQUARINGS;
}

double pm1_squarings(struct pm1_bounds bounds)
{
	return first_stage_squarings(0, bounds.b1) + second_stage_squarings(bounds.b1, bounds.b2);
}

double pm1_squarings_left(const struct task_item *item)
{
	const struct pm1_bounds wanted = pm1_bounds_in(item->options);
	const uint64_t b1 = json_count_at(json_object_get(item->state, COPY_ANCHOR), "b1");

	if (b1 >= wanted.b1)
		return second_stage_squarings(MAX(b1, stage2_saved_bound(item->state)), wanted.b2);
	return MAX(first_stage_squarings(b1, wanted.b1) - chain_saved_position(item->state), 0) +
	       second_stage_squarings(wanted.b1, wanted.b2);
}

static bool in_first_stage(const struct pm1 *pm1)
{
	return pm1->chain.lanes;
}

/* Opens the stage that the state's "stage1" describes. */
static int open_first_stage(struct group *group)
{
	const json_t *span = json_object_get(group->checkpoints->state, "stage1");
	const uint64_t p = group->items->exponent, from = json_count_at(span, "from");
	struct pm1 *pm1 = group->run;

	chain_open(&pm1->chain, group);
	smooth_exponent(pm1->exponent, p, json_count_at(span, "to"));
	if (from > 0) {
		smooth_exponent(pm1->chain.lanes->value, p, from);
		mpz_divexact(pm1->exponent, pm1->exponent, pm1->chain.lanes->value);
		pm1->chain.base = pm1->x;
	}
	pm1->chain.exponent = pm1->exponent;
	pm1->chain.lanes->end = mpz_sizeinbase(pm1->exponent, 2);
	mpz_set_ui(pm1->chain.lanes->value, 1);
	return chain_restore(&pm1->chain);
}

/* A new x voids the second stage of the old one. */
static int begin_first_stage(struct group *group)
{
	struct pm1 *pm1 = group->run;
	const uint64_t to = pm1->wanted.b1, from = EXTENSION_COST * (to - pm1->b1) < to ? pm1->b1 : 0;

	stage2_close(pm1->stage2);
	pm1->stage2 = NULL;
	checkpoint_forget(group->checkpoints);
	json_object_set_new(group->checkpoints->state, "stage1",
			    json_pack("{s:I, s:I}", "from", (json_int_t)from, "to", (json_int_t)to));
	group_reload(group);
	return open_first_stage(group);
}

static void end_first_stage(struct group *group)
{
	struct pm1 *pm1 = group->run;

	mpz_swap(pm1->x, pm1->chain.lanes->value);
	pm1->b1 = json_count_at(json_object_get(group->checkpoints->state, "stage1"), "to");
	chain_close(&pm1->chain);
	pm1->chain = (struct chain){ 0 };
	checkpoint_forget(group->checkpoints);
	json_object_del(group->checkpoints->state, "stage1");
	pm1->stage2 = stage2_open(group, pm1->x, pm1->b1);
	group_reload(group);
}

static int pm1_save(struct group *group)
{
	struct pm1 *pm1 = group->run;
	int rc = 0;

	if (pm1->b1 != json_count_at(json_object_get(group->checkpoints->state, COPY_ANCHOR), "b1"))
		rc = checkpoint_write(group->checkpoints, COPY_ANCHOR, json_pack("{s:I}", "b1", (json_int_t)pm1->b1),
				      pm1->x);
	if (rc < 0)
		return rc;
	return in_first_stage(pm1) ? chain_save(&pm1->chain) : stage2_save(pm1->stage2);
}

static void run_gcd(void *data)
{
	struct gcd *gcd = data;

	gcd->rc = smooth_factors(&gcd->found, gcd->p, gcd->value, gcd->known, gcd->bounds.b1, gcd->bounds.b2);
}

static void free_gcd(void *data)
{
	struct gcd *gcd = data;

	mpz_clears(gcd->value, gcd->known, NULL);
	report_clear(&gcd->found);
	free(gcd);
}

/* Of x - 1, or of the second stage's product, which holds that too. */
static struct background *start_gcd(const struct group *group, bool both_stages)
{
	const struct pm1 *pm1 = group->run;
	struct gcd *gcd = xcalloc(1, sizeof(*gcd));

	gcd->p = group->items->exponent;
	gcd->bounds = (struct pm1_bounds){ pm1->b1, both_stages ? stage2_bound(pm1->stage2) : 0 };
	mpz_inits(gcd->value, gcd->known, NULL);
	if (both_stages)
		mpz_set(gcd->value, stage2_product(pm1->stage2));
	else
		mpz_sub_ui(gcd->value, pm1->x, 1);
	factors_multiple(gcd->known, json_object_get(group->items->options, "known-factors"));
	return background_start(run_gcd, free_gcd, gcd);
}

static int compare_factors(const void *left, const void *right)
{
	return mpz_cmp(((const struct found_factor *)left)->value, ((const struct found_factor *)right)->value);
}

static json_t *outcome_of(const struct task_item *item, struct gcd *gcd)
{
	json_t *factors = NULL, *composites = NULL;

	if (gcd->found.factors.count > 0)
		qsort(gcd->found.factors.items, gcd->found.factors.count, sizeof(struct found_factor), compare_factors);
	VECTOR_FOREACH(factor, &gcd->found.factors) {
		json_array_append_new(factors = factors ?: json_array(), json_of_mpz(factor->value));
		if (factor->composite)
			json_array_append_new(composites = composites ?: json_array(), json_of_mpz(factor->value));
	}
	return json_pack("{s:s, s:s, s:o*, s:o*, s:O*, s:I, s:o*}", "worktype", "P-1", "status", factors ? "F" : "NF",
			 "factors", factors, "composite-factors", composites, "known-factors",
			 json_object_get(item->options, "known-factors"), "b1", (json_int_t)gcd->bounds.b1, "b2",
			 gcd->bounds.b2 > gcd->bounds.b1 ? json_integer(gcd->bounds.b2) : NULL);
}

/* The factors go out with the outcome, and only then does the state end: a GCD that is cut short is done again. */
static int finish(struct group *group, struct gcd *gcd)
{
	struct checkpoint *checkpoint = group->checkpoints;
	int rc = 0;

	if (gcd->rc < 0)
		return fail(gcd->rc, "P-1 found a number that does not divide M%" PRIu64, gcd->p);
	if (json_is_true(json_object_get(group->items->options, "keep"))) {
		json_object_set_new(checkpoint->state, "finished", json_true());
		rc = pm1_save(group);
		json_object_del(checkpoint->state, COPY_PREVIOUS);
		rc = rc ?: checkpoint_commit(checkpoint, 1, group->report);
	} else {
		report_state(group->report, gcd->p, NULL);
	}
	group_report_outcome(group, 0, outcome_of(group->items, gcd));
	report_move(group->report, &gcd->found);
	return rc ?: NEED_NOTHING;
}

/* While the device is in the second stage. */
static int poll_first_gcd(struct group *group)
{
	struct pm1 *pm1 = group->run;

	if (!pm1->first_gcd_wanted)
		return NEED_DEVICE;
	pm1->first_gcd = pm1->first_gcd ?: start_gcd(group, false);

	struct gcd *gcd = background_result(pm1->first_gcd, 0);

	if (gcd && (gcd->found.factors.count > 0 || gcd->rc < 0))
		return finish(group, gcd);
	pm1->first_gcd_wanted = !gcd;
	return NEED_DEVICE;
}

static int pm1_poll(struct group *group, double seconds)
{
	struct pm1 *pm1 = group->run;

	if (in_first_stage(pm1) && chain_done(&pm1->chain))
		end_first_stage(group);
	if (in_first_stage(pm1))
		return NEED_DEVICE;
	if (pm1->b1 < pm1->wanted.b1)
		return begin_first_stage(group) ?: NEED_DEVICE;

	const bool both_stages = pm1->wanted.b2 > pm1->b1;

	if (both_stages && !stage2_reach(pm1->stage2, pm1->wanted.b2))
		return poll_first_gcd(group);
	if (group->hands_over)
		return NEED_HOST;
	pm1->last_gcd = pm1->last_gcd ?: start_gcd(group, both_stages);

	struct gcd *gcd = background_result(pm1->last_gcd, MAX(seconds, BRIEF_WAIT_SECONDS));

	return gcd ? finish(group, gcd) : NEED_HOST;
}

static int restore(struct group *group)
{
	struct checkpoint *checkpoint = group->checkpoints;
	const json_t *span = json_object_get(checkpoint->state, "stage1");
	struct pm1 *pm1 = group->run;
	json_t *anchor;
	const int rc = checkpoint_read(checkpoint, COPY_ANCHOR, pm1->x, &anchor);

	if (rc < 0)
		return rc;
	pm1->b1 = json_count_at(anchor, "b1");
	if (span && (anchor || json_count_at(span, "from") == 0))
		return open_first_stage(group);
	if (!anchor)
		return begin_first_stage(group);
	pm1->stage2 = stage2_open(group, pm1->x, pm1->b1);
	return stage2_restore(pm1->stage2);
}

static int pm1_open(struct group *group)
{
	struct pm1 *pm1 = group->run = xcalloc(1, sizeof(*pm1));
	json_t *state = group->checkpoints->state;
	const struct pm1_bounds reached = pm1_bounds_in(state);

	mpz_inits(pm1->x, pm1->exponent, NULL);
	pm1->wanted = pm1_bounds_in(group->items->options);
	pm1->first_gcd_wanted = json_is_true(json_object_get(group->items->options, "stop"));
	if (pm1_state_is_kept(state))
		json_object_set_new(state, "finished", json_false());
	json_object_set_new(state, "b1", json_integer(MAX(pm1->wanted.b1, reached.b1)));
	json_object_set_new(state, "b2",
			    json_integer(MAX(pm1->wanted.b2, pm1->wanted.b1 > reached.b1 ? 0 : reached.b2)));
	return restore(group);
}

static void pm1_close(struct group *group)
{
	struct pm1 *pm1 = group->run;

	background_drop(pm1->first_gcd);
	background_drop(pm1->last_gcd);
	if (in_first_stage(pm1))
		chain_close(&pm1->chain);
	stage2_close(pm1->stage2);
	mpz_clears(pm1->x, pm1->exponent, NULL);
	free(pm1);
}

static int pm1_load(struct group *group)
{
	struct pm1 *pm1 = group->run;

	return in_first_stage(pm1) ? chain_load(&pm1->chain) : stage2_load(pm1->stage2);
}

static int pm1_advance(struct group *group)
{
	struct pm1 *pm1 = group->run;

	return in_first_stage(pm1) ? chain_advance(&pm1->chain) : stage2_advance(pm1->stage2);
}

static int pm1_secure(struct group *group)
{
	struct pm1 *pm1 = group->run;

	return in_first_stage(pm1) ? chain_secure(&pm1->chain) : stage2_secure(pm1->stage2);
}

static const struct algorithm pm1_algorithm = {
	.squarings = pm1_squarings_left,
	.open = pm1_open,
	.close = pm1_close,
	.poll = pm1_poll,
	.save = pm1_save,
	.load = pm1_load,
	.advance = pm1_advance,
	.secure = pm1_secure,
};

static int pm1_start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	return batch_start(&pm1_algorithm, context, items, count, ret);
}

static int pm1_self_test(const struct task_context *context)
{
	return batch_self_test(&pm1_algorithm, context, 216127, "{\"b1\": 5, \"b2\": 200}",
			       "{\"factors\": [\"133566487\"]}");
}

const struct task_kind pm1_task = { .name = "pm1", .self_test = pm1_self_test, .start = pm1_start, BATCH_OPERATIONS };
const struct task_kind pm1_gcd_task = { .name = "pm1-gcd", .start = pm1_start, BATCH_OPERATIONS };
