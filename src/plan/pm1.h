/* pm1.h - plans P-1, for `pm1` and as a stage before a test. */
#pragma once
#include "plan/plan.h"
#include "primality/pm1.h"

#define WORKTYPE_PM1 "P-1"

extern const struct planner pm1_planner;

struct pm1_prospect {
	struct pm1_bounds bounds;
	double chance, seconds;
	bool pays;
};

/* The run that saves the job most time, once no factor is below 2^depth. */
struct pm1_prospect pm1_prospect(const struct plan *plan, uint64_t p, unsigned depth);

/* The depth to which we, or those who wrote the job's line, have factored. */
unsigned known_depth(const struct job *job, const struct facts *facts);

/* The bounds of the latest stored run that counts for the job; zero if there is none. */
struct pm1_bounds pm1_tried(const struct plan *plan, const struct facts *facts);

/* As planner.next, before a test: goes on with a run that was begun, or begins one if that pays and no stored run has
 * had most of its chance. */
bool pm1_next_if_it_pays(const struct plan *plan, const struct facts *facts, struct step *step);
/* For a job with `again`: the step with the bounds that found a factor before, if any did. */
bool pm1_next_repeating_a_find(const struct plan *plan, const struct facts *facts, struct step *step);

/* The stored run that answers the job, or that its test can rely on; NULL if there is none. */
json_t *pm1_answer(const struct plan *plan, const struct facts *facts);
