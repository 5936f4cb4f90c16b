/* plan.h - from a job and the facts about one of its exponents to the next step, or to the job's result lines.
 * These are pure functions, called millions of times in a sweep. */
#pragma once
#include "job/job.h"
#include "plan/speeds.h"
#include "store/facts.h"

struct plan {
	const struct job *job;
	uint64_t job_id;             /* never 0, and never used twice in a store */
	const struct speeds *speeds; /* may steer the choice of a step, but never whether the exponent is settled */
};

struct step {
	const struct stage *stage;
	/* Where in facts.states the task's state is kept. One task at a time works on a slot of an exponent. */
	char slot[48];
	struct task_item item; /* owns a reference to its options and its state */
};

/* How one verb is planned. */
struct planner {
	/* Fills the zeroed step and returns true, or returns false: the job is done with this exponent. Each step that
	 * finishes must bring that nearer. */
	bool (*next)(const struct plan *plan, const struct facts *facts, struct step *step);
	/* Once next has returned false: appends the job's result lines for this exponent to the array. Never called
	 * for a listing. */
	void (*results)(const struct plan *plan, const struct facts *facts, json_t *lines);
};

bool plan_next(const struct plan *plan, const struct facts *facts, struct step *ret);
/* A new array, whose lines carry the job's assignment id. */
json_t *plan_results(const struct plan *plan, const struct facts *facts);

void step_clear(struct step *step);
