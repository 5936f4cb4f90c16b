#include "plan/primality.h"

#include <inttypes.h>
#include <stdio.h>

#include "plan/result.h"
#include "plan/verdict.h"
#include "primality/checkpoint.h"
#include "primality/ll.h"
#include "primality/prp.h"
#include "square/host.h"

static double prp_seconds(const struct task_item *item)
{
	return prp_squarings_left(item) * host_squaring_seconds(item->exponent);
}

static double ll_seconds(const struct task_item *item)
{
	return ll_squarings_left(item) * host_squaring_seconds(item->exponent);
}

const struct stage prp_stage = {
	.task = &prp_task,
	.label = "PRP test",
	.host_seconds = prp_seconds,
	SQUARING_RATE,
	SQUARING_SPEEDUPS,
};

const struct stage ll_stage = {
	.task = &ll_task,
	.label = "Lucas-Lehmer test",
	.host_seconds = ll_seconds,
	SQUARING_RATE,
	SQUARING_SPEEDUPS,
};

bool outcome_counts(const struct plan *plan, const json_t *outcome)
{
	return !job_has(plan->job, OPTION_AGAIN) || json_count(outcome, "job") == plan->job_id;
}

void step_set(struct step *step, const struct plan *plan, const struct facts *facts, const struct stage *stage,
	      const char *slot, json_t *options)
{
	if (job_has(plan->job, OPTION_AGAIN))
		snprintf(step->slot, sizeof(step->slot), "%s.job%" PRIu64, stage->task->name, plan->job_id);
	else
		snprintf(step->slot, sizeof(step->slot), "%s", slot);
	step->stage = stage;
	step->item.options = options;
	step->item.state = json_incref(json_object_get(facts->states, step->slot));
}

/* A test that a job asks for. */
struct test {
	const struct stage *stage;
	const char *worktype;
	json_t *options; /* as for the task */
};

/* Whether the outcome has the member that the options ask for. Where they do not ask, it must lack it if exact. */
static bool meets(const json_t *outcome, const char *key, const json_t *wanted, bool exact)
{
	return wanted ? json_equal(wanted, json_object_get(outcome, key)) : !exact || !json_object_get(outcome, key);
}

static bool answers(const struct plan *plan, const struct test *test, const json_t *outcome)
{
	return outcome_is(outcome, test->worktype) && outcome_counts(plan, outcome) &&
	       meets(outcome, "iteration", json_object_get(test->options, "iterations"), true) &&
	       meets(outcome, "known-factors", json_object_get(test->options, "known-factors"), true) &&
	       meets(outcome, "shift-count", json_object_get(test->options, "shift"), false);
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

/* Takes the test's options. */
static bool test_next(const struct plan *plan, const struct facts *facts, struct test test, struct step *step)
{
	char slot[sizeof(step->slot)];
	int length = snprintf(slot, sizeof(slot), "%s", test.stage->task->name);

	if (is_answered(plan, facts, &test)) {
		json_decref(test.options);
		return false;
	}
	if (json_object_get(test.options, "iterations"))
		length += snprintf(slot + length, sizeof(slot) - length, ".to%" PRIu64,
				   json_count(test.options, "iterations"));
	if (json_object_get(test.options, "shift"))
		snprintf(slot + length, sizeof(slot) - length, ".shift%" PRIu64, json_count(test.options, "shift"));
	step_set(step, plan, facts, test.stage, slot, test.options);
	return true;
}

/* The latest answer; and if that is disputed, the earlier ones too. Takes the test's options. */
static void test_results(const struct plan *plan, const struct facts *facts, struct test test, json_t *lines)
{
	json_t *outcome, *latest = NULL;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (answers(plan, &test, outcome))
			latest = outcome;
	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome == latest || (answers(plan, &test, outcome) && outcome_is_disputed(facts, outcome)))
			json_array_append_new(lines, result_of_outcome(facts, outcome));
	json_decref(test.options);
}

static json_t *options_up_to(const struct job *job, uint64_t last_iteration)
{
	json_t *options = json_object();

	if (job_has(job, OPTION_ITERATIONS))
		json_object_set_new(options, "iterations",
				    json_integer(MIN(job_number(job, OPTION_ITERATIONS), last_iteration)));
	return options;
}

static struct test prp_of(const struct job *job, const struct facts *facts)
{
	return (struct test){ &prp_stage, WORKTYPE_PRP, options_up_to(job, facts->exponent) };
}

static struct test ll_of(const struct job *job, const struct facts *facts)
{
	json_t *options = options_up_to(job, facts->exponent - 2);

	if (job_has(job, OPTION_SHIFT))
		json_object_set_new(options, "shift", json_integer(job_number(job, OPTION_SHIFT) % facts->exponent));
	return (struct test){ &ll_stage, WORKTYPE_LL, options };
}

bool prp_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	return test_next(plan, facts, prp_of(plan->job, facts), step);
}

bool ll_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	return test_next(plan, facts, ll_of(plan->job, facts), step);
}

static void prp_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	test_results(plan, facts, prp_of(plan->job, facts), lines);
}

static void ll_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	test_results(plan, facts, ll_of(plan->job, facts), lines);
}

const struct planner prp_planner = { prp_next, prp_results };
const struct planner ll_planner = { ll_next, ll_results };
