#include "plan/primality.h"

#include <inttypes.h>
#include <stdio.h>

#include "plan/pm1.h"
#include "plan/result.h"
#include "plan/squaring.h"
#include "plan/verdict.h"
#include "primality/points.h"
#include "primality/prp.h"
#include "primality/residue.h"
#include "primality/takeover.h"

/* A test that a job asks for. */
struct test {
	const char *kind, *worktype;
	json_t *options; /* as for the task */
};

static json_t *options_up_to(const struct job *job, uint64_t last_iteration)
{
	json_t *options = json_object();

	if (job_has(job, OPTION_ITERATIONS))
		json_object_set_new(options, "iterations",
				    json_integer(MIN(job_number(job, OPTION_ITERATIONS), last_iteration)));
	return options;
}

/* Where the factors make up all of Mp, the last of them is the cofactor. */
static json_t *factors_that_leave_a_cofactor(json_t *factors, uint64_t p)
{
	mpz_t multiple;

	mpz_init(multiple);
	for (factors_multiple(multiple, factors); mpz_sizeinbase(multiple, 2) == p; factors_multiple(multiple, factors))
		json_array_remove(factors, json_array_size(factors) - 1);
	mpz_clear(multiple);
	return factors;
}

static struct test prp_of(const struct job *job, const struct facts *facts)
{
	const uint64_t p = facts->exponent;
	const unsigned power = job_has(job, OPTION_PROOF) ? job_number(job, OPTION_PROOF) : proof_usual_power(p);
	const struct test test = { "prp", WORKTYPE_PRP, options_up_to(job, p) };

	if (job_has(job, OPTION_ITERATIONS))
		return test;
	if (power > 0)
		json_object_set_new(test.options, "proof", json_integer(power));
	if (job_has(job, OPTION_COFACTOR) || job->terms.known_factors) {
		json_t *known = factors_that_leave_a_cofactor(known_factors(job, facts), p);

		if (json_array_size(known) > 0)
			json_object_set(test.options, "known-factors", known);
		json_decref(known);
	}
	return test;
}

static struct test ll_of(const struct job *job, const struct facts *facts)
{
	const struct test test = { "ll", WORKTYPE_LL, options_up_to(job, facts->exponent - 2) };

	if (job_has(job, OPTION_SHIFT))
		json_object_set_new(test.options, "shift",
				    json_integer(job_number(job, OPTION_SHIFT) % facts->exponent));
	return test;
}

/* A proof that was asked for by name is worth a new test, but only one. */
static bool lacks_proof(const struct plan *plan, const struct test *test, const json_t *outcome)
{
	return job_has(plan->job, OPTION_PROOF) && json_object_get(test->options, "proof") &&
	       !json_object_get(outcome, "proof") && json_count_at(outcome, "job") != plan->job_id;
}

static bool answers(const struct plan *plan, const struct test *test, const json_t *outcome)
{
	const json_t *shift = json_object_get(test->options, "shift");

	return outcome_is(outcome, test->worktype) && outcome_counts(plan, outcome) &&
	       outcome_matches(outcome, "iteration", json_object_get(test->options, "iterations")) &&
	       outcome_matches(outcome, "known-factors", json_object_get(test->options, "known-factors")) &&
	       (!shift || outcome_matches(outcome, "shift-count", shift)) && !lacks_proof(plan, test, outcome);
}

static bool is_answered(const struct plan *plan, const struct facts *facts, const struct test *test)
{
	const json_t *outcome;
	bool answered = false;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (answers(plan, test, outcome)) {
			if (outcome_wants_rerun(facts, outcome))
				return false;
			answered = true;
		}
	return answered;
}

/* Fills in all but the stage. The step takes the options. */
static void set_step(const struct plan *plan, const struct facts *facts, struct test test, struct step *step)
{
	char variant[sizeof(step->slot)] = "";
	int length = 0;

	if (json_object_get(test.options, "iterations"))
		length = snprintf(variant, sizeof(variant), "to%" PRIu64, json_count_at(test.options, "iterations"));
	if (json_object_get(test.options, "shift"))
		snprintf(variant + length, sizeof(variant) - length, "shift%" PRIu64,
			 json_count_at(test.options, "shift"));
	step_use_slot(step, plan, facts, test.kind, variant);
	step->item.options = test.options;
}

static json_t *outcome_of_run(const struct facts *facts, const json_t *state)
{
	json_t *outcome;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_matches(outcome, "run", json_object_get(state, "run")))
			return outcome;
	return NULL;
}

bool prp_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const struct test test = prp_of(plan->job, facts);

	set_step(plan, facts, test, step);
	if (prp_state_awaits_proof(step->item.state)) {
		step->stage = &proof_stage;
		json_object_set(test.options, "verdict", outcome_of_run(facts, step->item.state));
		return true;
	}
	step->stage = state_awaits_takeover(step->item.state) ? &takeover_stage : &prp_stage;
	return !is_answered(plan, facts, &test) || step_withdraw(step);
}

bool ll_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const struct test test = ll_of(plan->job, facts);

	set_step(plan, facts, test, step);
	step_share_with_host(step, plan, &ll_stage, &ll_check_stage);
	if (state_awaits_takeover(step->item.state))
		step->stage = &takeover_stage;
	return !is_answered(plan, facts, &test) || step_withdraw(step);
}

bool prp_has_begun(const struct plan *plan, const struct facts *facts)
{
	struct step step = { 0 };

	step_use_slot(&step, plan, facts, "prp", "");

	const bool begun = step.item.state;

	step_clear(&step);
	return begun;
}

/* The P-1 run that a work line asks for before its test; NULL if it asks for none, or there is none yet. */
static json_t *factoring_first(const struct plan *plan, const struct facts *facts)
{
	return plan->job->terms.tests_saved > 0 ? pm1_answer(plan, facts) : NULL;
}

static bool job_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	if (outcome_has_status(factoring_first(plan, facts), "F"))
		return false;
	if (plan->job->terms.tests_saved > 0 && pm1_next_if_it_pays(plan, facts, step))
		return true;
	return plan->job->verb == JOB_PRP ? prp_next(plan, facts, step) : ll_next(plan, facts, step);
}

/* The latest answer, and the earlier ones of our own that are disputed. */
static void job_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	const struct test test = plan->job->verb == JOB_PRP ? prp_of(plan->job, facts) : ll_of(plan->job, facts);
	json_t *factoring = factoring_first(plan, facts), *outcome, *latest = NULL;
	size_t index;

	/* A run that a job of its own asked for was reported by that job. */
	if (factoring && (outcome_has_status(factoring, "F") || !json_object_get(factoring, "own_job")))
		json_array_append_new(lines, result_of_outcome(facts, factoring));
	json_array_foreach(facts->outcomes, index, outcome)
		if (answers(plan, &test, outcome))
			latest = outcome;
	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome == latest || (answers(plan, &test, outcome) && outcome_is_disputed(facts, outcome) &&
					  !outcome_is_inherited(outcome)))
			json_array_append_new(lines, result_of_outcome(facts, outcome));
	json_decref(test.options);
}

const struct planner prp_planner = { job_next, job_results };
const struct planner ll_planner = { job_next, job_results };
