/* primality.h - plans the PRP test with its proof, and the Lucas-Lehmer test, as jobs and as stages of `search`. */
#pragma once
#include "plan/plan.h"

extern const struct planner prp_planner, ll_planner;

/* As planner.next, with the options of the plan's job, and no factoring first. */
bool prp_next(const struct plan *plan, const struct facts *facts, struct step *step);
bool ll_next(const struct plan *plan, const struct facts *facts, struct step *step);

/* Whether the job's PRP test has a stored state. */
bool prp_has_begun(const struct plan *plan, const struct facts *facts);
