/* explain.h - a job's plan for one exponent, for people. */
#pragma once
#include "plan/plan.h"

/* A new {exponent, job, device, steps}. device names what the speeds are of, and is NULL for GMP on the host. The steps
 * are those that the job would take if none of them found anything; none if it is done. Each has
 *   "stage"          the task's name
 *   "what", "why"    text
 *   "seconds"        an estimate for the plan's device
 *   "factor-chance"  or "prime-chance", where the stage has one
 *   "conditional"    true if it runs only after a probable prime
 * The steps are played out on facts, which are good for nothing but facts_clear() afterwards. */
json_t *plan_explain(const struct plan *plan, const char *device, struct facts *facts);
