#include "plan/pm1.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/json.h"
#include "job/work_line.h"
#include "plan/odds.h"
#include "plan/result.h"
#include "plan/squaring.h"
#include "plan/trial.h"
#include "plan/verdict.h"
#include "square/host.h"

/* What a run costs whatever its bounds: a machine of its own, two GCDs and a commit. */
#define OVERHEAD_SECONDS 0.1
/* A stored run with this share of the usual chance leaves too little for another. */
#define ENOUGH_OF_THE_CHANCE 0.5

unsigned known_depth(const struct job *job, const struct facts *facts)
{
	const unsigned others = job->terms.trial_bits;

	return MAX(trial_depth(facts), others == FULLY_FACTORED_BITS ? trial_usual_depth(facts->exponent) : others);
}

static struct pm1_prospect prospect_with_b2(const struct plan *plan, uint64_t p, unsigned depth, uint64_t b2)
{
	const double squaring = host_squaring_seconds(p) / speeds_speedup(plan->speeds, &pm1_stage, p);
	const double worth = factor_worth_seconds(plan, p);
	struct pm1_prospect prospect = { pm1_best_bounds(p, depth, worth / squaring, b2) };

	prospect.chance = pm1_chance(p, depth, prospect.bounds);
	prospect.seconds = pm1_squarings(prospect.bounds) * squaring + OVERHEAD_SECONDS;
	prospect.pays = prospect.chance * worth > prospect.seconds;
	return prospect;
}

struct pm1_prospect pm1_prospect(const struct plan *plan, uint64_t p, unsigned depth)
{
	if (factor_worth_seconds(plan, p) < OVERHEAD_SECONDS) /* Spares a sweep the search for bounds. */
		return (struct pm1_prospect){ 0 };
	return prospect_with_b2(plan, p, depth, 0);
}

/* The bounds that the job gives; 0 where it leaves them open. */
static struct pm1_bounds bounds_of_job(const struct job *job)
{
	return (struct pm1_bounds){ job_number(job, OPTION_B1), job_number(job, OPTION_B2) };
}

static bool covers(struct pm1_bounds reached, struct pm1_bounds wanted)
{
	return reached.b1 >= wanted.b1 && MAX(reached.b1, reached.b2) >= wanted.b2;
}

/* Speeds have no say here, or they would decide whether an exponent is settled. */
static bool is_enough(const struct plan *plan, const struct facts *facts, const json_t *outcome)
{
	const struct pm1_bounds reached = pm1_bounds_in(outcome);
	const struct plan on_any_device = { plan->job, plan->job_id };
	const struct pm1_bounds wanted = bounds_of_job(plan->job);
	const unsigned depth = known_depth(plan->job, facts);

	if (!covers(reached, wanted))
		return false;
	return wanted.b1 > 0 || outcome_has_status(outcome, "F") ||
	       pm1_chance(facts->exponent, depth, reached) >=
		       ENOUGH_OF_THE_CHANCE *
			       prospect_with_b2(&on_any_device, facts->exponent, depth, wanted.b2).chance;
}

/* The oldest, since a later one would have left its factors out. */
json_t *pm1_answer(const struct plan *plan, const struct facts *facts)
{
	const struct assignment_terms *terms = &plan->job->terms;
	json_t *outcome;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_is(outcome, WORKTYPE_PM1) && outcome_counts(plan, outcome) &&
		    (json_count_at(outcome, "job") == plan->job_id ||
		     ((!terms->from_line || outcome_matches(outcome, "known-factors", terms->known_factors)) &&
		      is_enough(plan, facts, outcome))))
			return outcome;
	return NULL;
}

struct pm1_bounds pm1_tried(const struct plan *plan, const struct facts *facts)
{
	struct pm1_bounds tried = { 0 };
	const json_t *outcome;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_is(outcome, WORKTYPE_PM1) && outcome_counts(plan, outcome))
			tried = pm1_bounds_in(outcome);
	return tried;
}

/* The step has the usual slot. Unfinished work there that goes beyond the bounds is left to the job that wants it. */
static void set_step(const struct plan *plan, const struct facts *facts, struct pm1_bounds bounds, struct step *step)
{
	const struct job *job = plan->job;
	const bool again = job_has(job, OPTION_AGAIN);
	/* Only bounds that someone chose by hand are likely to be raised. */
	bool keep = (job->verb == JOB_PM1 && !job->terms.from_line && !again) || pm1_state_is_kept(step->item.state);

	if (pm1_state_is_unfinished(step->item.state) && !covers(bounds, pm1_bounds_in(step->item.state))) {
		char variant[sizeof(step->slot)];

		snprintf(variant, sizeof(variant), "%" PRIu64 "-%" PRIu64, bounds.b1, bounds.b2);
		step_use_slot(step, plan, facts, "pm1", variant);
		keep = false;
	}
	step->item.options =
		json_pack("{s:I, s:I, s:o*, s:b, s:b}", "b1", (json_int_t)bounds.b1, "b2", (json_int_t)bounds.b2,
			  "known-factors", again ? json_copy(job->terms.known_factors) : known_factors(job, facts),
			  "stop", !job_has(job, OPTION_B2), "keep", keep);
	step_share_with_host(step, plan, &pm1_stage, &pm1_gcd_stage);
}

/* Open bounds stay as they were chosen when the run began, whatever has been measured since. */
static bool take_up_bounds(const struct step *step, struct pm1_bounds wanted, struct pm1_bounds *ret)
{
	*ret = pm1_bounds_in(step->item.state);
	return pm1_state_is_unfinished(step->item.state) && covers(*ret, wanted);
}

bool pm1_next_if_it_pays(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const struct pm1_bounds wanted = bounds_of_job(plan->job);
	struct pm1_bounds bounds = wanted;

	if (pm1_answer(plan, facts))
		return false;
	step_use_slot(step, plan, facts, "pm1", "");
	if (wanted.b1 == 0 && !take_up_bounds(step, wanted, &bounds)) {
		const uint64_t p = facts->exponent;
		const unsigned depth = known_depth(plan->job, facts);
		/* A work line that asks for P-1 gets it, since speeds may not decide which lines it gives. */
		const bool asked = plan->job->terms.tests_saved > 0;
		const struct pm1_prospect prospect =
			asked ? prospect_with_b2(plan, p, depth, wanted.b2) : pm1_prospect(plan, p, depth);

		if (!asked && !prospect.pays)
			return step_withdraw(step);
		bounds = prospect.bounds;
	}
	set_step(plan, facts, bounds, step);
	return true;
}

bool pm1_next_repeating_a_find(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const json_t *outcome;
	size_t index;

	if (pm1_answer(plan, facts))
		return false;
	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_is(outcome, WORKTYPE_PM1) && outcome_has_status(outcome, "F")) {
			step_use_slot(step, plan, facts, "pm1", "");
			set_step(plan, facts, pm1_bounds_in(outcome), step);
			return true;
		}
	return false;
}

static bool pm1_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const struct pm1_bounds wanted = bounds_of_job(plan->job);
	struct pm1_bounds bounds = wanted;

	if (pm1_answer(plan, facts))
		return false;
	step_use_slot(step, plan, facts, "pm1", "");
	if (wanted.b1 == 0 && !take_up_bounds(step, wanted, &bounds))
		bounds = prospect_with_b2(plan, facts->exponent, known_depth(plan->job, facts), wanted.b2).bounds;
	set_step(plan, facts, bounds, step);
	return true;
}

static void pm1_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	json_array_append_new(lines, result_of_outcome(facts, pm1_answer(plan, facts)));
}

const struct planner pm1_planner = { pm1_next, pm1_results };
