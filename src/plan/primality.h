/* primality.h - plans the PRP and Lucas-Lehmer tests, as jobs and as stages of `search`. */
#pragma once
#include "plan/plan.h"

extern const struct stage prp_stage, ll_stage;
extern const struct planner prp_planner, ll_planner;

/* Guesses at how much faster than GMP on one core the register machine is, for struct stage. */
#define SQUARING_SPEEDUPS .gpu_speedup = 1000, .core_speedup = 3
#define SQUARING_RATE .rate_unit = "iterations/s", .rate_scale = 1

/* As planner.next, with the options of the plan's job. */
bool prp_next(const struct plan *plan, const struct facts *facts, struct step *step);
bool ll_next(const struct plan *plan, const struct facts *facts, struct step *step);

/* Whether a stored outcome may answer the job: with `again`, only its own do. */
bool outcome_counts(const struct plan *plan, const json_t *outcome);

/* Fills in a step whose state is in the slot of that name; a job with `again` has a slot of its own. Takes the
 * reference to options. */
void step_set(struct step *step, const struct plan *plan, const struct facts *facts, const struct stage *stage,
	      const char *slot, json_t *options);
