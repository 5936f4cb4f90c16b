#include "schedule/assignment.h"

/* Committing a batch of this size holds the event loop for about 20 ms. */
enum { STEPS_MAX = 8192, LOOKS_MAX = 2 * STEPS_MAX, WINDOW_MAX = 1 << 18 };

/* Long enough to hide the hand-over, short enough to let results flow. */
#define BATCH_SECONDS 10.0
#define PIECE_SECONDS_MIN 1.0
#define PIECE_SECONDS_MAX 60.0

const struct step *assignment_step(const struct assignment *assignment, uint64_t p)
{
	const struct step *steps = assignment->steps.items;
	const size_t count = assignment->steps.count;

	if (count == 0 || p < steps[0].item.exponent || p > steps[count - 1].item.exponent)
		return NULL;

	const struct step *step = &steps[FIRST_INDEX_WHERE(i, count, steps[i].item.exponent >= p)];

	return step->item.exponent == p ? step : NULL;
}

/* Only a lone range of k leaves room for others on its exponent. */
static bool is_piece(const struct assignment *assignment)
{
	return assignment->stage->by_range && assignment->steps.count == 1;
}

/* How many exponents of the job's window, from next on, are the steps of one claim that leaves no room for others. */
static size_t claimed_run(const struct claims *claims, const struct queued_job *job, size_t next)
{
	const struct assignment *claim;
	size_t run = 0;

	TAILQ_FOREACH(claim, claims, link) {
		const struct step *step =
			claim->job == job && !is_piece(claim) ? assignment_step(claim, job->window.items[next]) : NULL;

		while (step && step + run < claim->steps.items + claim->steps.count && next + run < job->window.count &&
		       step[run].item.exponent == job->window.items[next + run])
			run++;
		if (step)
			break;
	}
	return run;
}

/* The k of the exponent p that the claim is trying; none if it is of another kind. */
static struct k_range claimed_range(const struct assignment *claim, uint64_t p)
{
	const struct step *step = claim->stage->by_range ? assignment_step(claim, p) : NULL;

	return step ? (struct k_range){ step->item.k_begin, step->item.k_end } : (struct k_range){ 0 };
}

static bool range_is_claimed(const struct claims *claims, const struct task_item *wanted)
{
	const struct assignment *claim;

	TAILQ_FOREACH(claim, claims, link) {
		const struct k_range range = claimed_range(claim, wanted->exponent);

		if (range.begin < wanted->k_end && wanted->k_begin < range.end)
			return true;
	}
	return false;
}

/* As plan_next, with the k that others are trying counted as covered. */
static bool plan_around_claims(const struct plan *plan, const struct facts *facts, const struct claims *claims,
			       struct step *ret)
{
	const k_ranges *own_pass = facts_second_pass(facts, plan->job_id);
	struct second_pass pass = { plan->job_id, k_ranges_copy(own_pass ?: &(k_ranges){ 0 }) };
	struct facts hoped = *facts; /* borrows all but the ranges */
	const struct assignment *claim;

	hoped.covered = k_ranges_copy(&facts->covered);
	hoped.second_passes = (typeof(hoped.second_passes)){ &pass, 1 };
	TAILQ_FOREACH(claim, claims, link) {
		const struct k_range range = claimed_range(claim, facts->exponent);

		k_ranges_add(&hoped.covered, range);
		if (claim->job->id == plan->job_id)
			k_ranges_add(&pass.covered, range);
	}

	const bool has_step = plan_next(plan, &hoped, ret);

	vector_free(&hoped.covered);
	vector_free(&pass.covered);
	return has_step;
}

static bool slot_is_claimed(const struct claims *claims, const struct step *wanted)
{
	const struct assignment *claim;

	TAILQ_FOREACH(claim, claims, link) {
		const struct step *step = assignment_step(claim, wanted->item.exponent);

		if (step && !step->stage->by_range && strcmp(step->slot, wanted->slot) == 0)
			return true;
	}
	return false;
}

enum outlook { SETTLED, WAITING, READY };

/* Returns an enum outlook; with READY, the step. */
static int look_at(struct facts_cache *cache, const struct queued_job *job, const struct claims *claims,
		   const struct speeds *speeds, uint64_t p, struct step *step)
{
	const struct plan plan = queued_job_plan(job, speeds);
	const struct facts *facts;
	int rc = facts_cache_get(cache, p, &facts);

	if (rc < 0)
		return rc;
	if (!plan_next(&plan, facts, step)) {
		rc = SETTLED;
	} else if (!step->stage->by_range) {
		rc = slot_is_claimed(claims, step) ? WAITING : READY;
	} else if (range_is_claimed(claims, &step->item)) {
		step_clear(step);
		rc = plan_around_claims(&plan, facts, claims, step) && step->stage->by_range ? READY : WAITING;
	} else {
		rc = READY;
	}
	if (rc != READY)
		step_clear(step);
	return rc;
}

static bool extend_window(struct queued_job *job)
{
	const uint64_t p = job->window.count < WINDOW_MAX ? exponent_walk_next(&job->walk) : 0;

	if (p)
		*vector_push(&job->window) = p;
	return p != 0;
}

int assignment_advance(struct facts_cache *cache, struct queued_job *job)
{
	static const struct claims none;
	size_t passed = 0;
	int outlook = SETTLED;

	while (passed < LOOKS_MAX && (passed < job->window.count || extend_window(job))) {
		struct step step = { 0 };

		outlook = look_at(cache, job, &none, NULL, job->window.items[passed], &step);
		step_clear(&step);
		if (outlook != SETTLED)
			break;
		passed++;
	}
	vector_erase(&job->window, 0, passed);
	if (job->window.count > 0 || extend_window(job))
		job->cursor = job->window.items[0];
	else
		job->cursor = UINT64_MAX;
	return outlook < 0 ? outlook : outlook == SETTLED && job->cursor != UINT64_MAX;
}

static bool is_host_work(const struct queued_job *job, const struct appetite *appetite, const struct step *step)
{
	return step->stage->host_only ||
	       step->stage->host_seconds(&step->item) * job->estimate < appetite->host_limit_seconds;
}

double appetite_seconds(const struct appetite *appetite, const struct step *step)
{
	return speeds_seconds(appetite->on_host ? NULL : appetite->speeds, step->stage, &step->item);
}

struct company appetite_company(const struct appetite *appetite, const struct task_item *first, double exponent_sum)
{
	return (struct company){ first, exponent_sum, appetite->on_card, appetite->state_dir,
				 appetite->proof_disk_bytes };
}

/* Pieces shrink as the end nears, so that the devices finish together. */
static void cut_piece(const struct appetite *appetite, struct step *step)
{
	const double seconds = appetite_seconds(appetite, step);
	const double piece = CLAMP(seconds / (2 * appetite->devices), PIECE_SECONDS_MIN, PIECE_SECONDS_MAX);
	struct task_item *item = &step->item;

	if (seconds > 2 * piece)
		item->k_end = item->k_begin + (u128)((double)(item->k_end - item->k_begin) * piece / seconds) + 1;
}

/* Sets a lone step against the whole of its stage, so that the progress of a resumed job does not begin at 0. */
static void weigh_lone_step(struct assignment *assignment, const struct appetite *appetite)
{
	const struct plan plan = queued_job_plan(assignment->job, appetite->speeds);
	struct step *step = assignment->steps.items, whole;
	const double uncut = assignment->host_seconds;

	if (step->stage->by_range && !appetite->on_host && appetite->devices > 1)
		cut_piece(appetite, step);
	assignment->host_seconds = step->stage->host_seconds(&step->item);

	const bool same_stage = plan_next(&plan, &(struct facts){ .exponent = step->item.exponent }, &whole) &&
				whole.stage == step->stage;
	const double total = MAX(same_stage ? whole.stage->host_seconds(&whole.item) : 0, uncut);

	step_clear(&whole);
	if (total > 0) {
		assignment->weight = assignment->host_seconds / total;
		assignment->left_over = (uncut - assignment->host_seconds) / total;
	}
}

struct batch {
	struct assignment *assignment;
	double seconds, exponent_sum;
};

/* A batch of lanes cannot be split once it runs, so it takes no more than one device's share of the job. */
static bool rides_along(const struct batch *batch, const struct appetite *appetite, const struct step *step)
{
	const struct assignment *assignment = batch->assignment;
	const bool within_share = appetite->devices == 1 ||
				  (double)assignment->steps.count * appetite->devices < assignment->job->estimate;
	const struct company company = appetite_company(appetite, &assignment->steps.items->item, batch->exponent_sum);

	return !appetite->on_host && within_share && step->stage->rides_along &&
	       step->stage->rides_along(&step->item, &company);
}

/* Takes the step, or clears it. False once the batch should end. */
static bool offer_step(struct batch *batch, const struct appetite *appetite, struct step *step, bool fresh)
{
	struct assignment *assignment = batch->assignment;
	const double seconds = appetite_seconds(appetite, step);
	const double share = assignment->job->estimate * seconds / (2 * appetite->devices);
	const double budget = appetite->devices > 1 ? MIN(share, BATCH_SECONDS) : BATCH_SECONDS;
	const bool is_first = assignment->steps.count == 0, other_stage = !is_first && step->stage != assignment->stage;

	if (other_stage || (!is_first && batch->seconds + seconds > budget && !rides_along(batch, appetite, step))) {
		step_clear(step);
		return other_stage && !fresh;
	}
	assignment->stage = step->stage;
	assignment->host_seconds += step->stage->host_seconds(&step->item);
	assignment->weight++;
	*vector_push(&assignment->steps) = *step;
	batch->seconds += seconds;
	batch->exponent_sum += step->item.exponent;
	return assignment->steps.count < STEPS_MAX;
}

static int fill_batch(struct facts_cache *cache, const struct claims *claims, const struct appetite *appetite,
		      struct batch *batch, struct gathering *ret)
{
	struct queued_job *job = batch->assignment->job;
	const size_t known = job->window.count;
	size_t next = 0, kept = 0, dropped = 0;
	int outlook = WAITING;
	bool going = true;

	while (going && (next < job->window.count || extend_window(job))) {
		const size_t claimed = claimed_run(claims, job, next);

		if (claimed > 0) {
			memmove(job->window.items + kept, job->window.items + next, claimed * sizeof(uint64_t));
			kept += claimed;
			next += claimed;
			continue;
		}

		const bool fresh = next >= known;
		const uint64_t p = job->window.items[next++];
		struct step step = { 0 };

		outlook = look_at(cache, job, claims, appetite->speeds, p, &step);
		if (outlook != SETTLED)
			job->window.items[kept++] = p;
		if (outlook == READY && is_host_work(job, appetite, &step) != appetite->on_host) {
			step_clear(&step);
			ret->other_work = true;
			going = !appetite->on_host && !fresh;
		} else if (outlook == READY) {
			going = offer_step(batch, appetite, &step, fresh);
		} else {
			ret->cut_short = outlook == SETTLED && ++dropped == LOOKS_MAX;
			going = outlook >= 0 && !ret->cut_short;
		}
	}
	vector_erase(&job->window, kept, next - kept);
	return MIN(outlook, 0);
}

int assignment_gather(struct facts_cache *cache, struct queued_job *job, const struct claims *claims,
		      const struct appetite *appetite, struct gathering *ret)
{
	struct assignment *assignment = xcalloc(1, sizeof(*assignment));

	assignment->job = queued_job_ref(job);
	*ret = (struct gathering){ 0 };

	const int rc = fill_batch(cache, claims, appetite, &(struct batch){ assignment }, ret);

	if (rc < 0 || assignment->steps.count == 0) {
		assignment_free(assignment);
		return rc;
	}
	if (assignment->steps.count == 1)
		weigh_lone_step(assignment, appetite);
	assignment->exponent = assignment->steps.items->item.exponent;
	ret->assignment = assignment;
	return 0;
}

void assignment_free(struct assignment *assignment)
{
	VECTOR_FOREACH(step, &assignment->steps)
		step_clear(step);
	vector_free(&assignment->steps);
	queued_job_unref(assignment->job);
	free(assignment);
}
