/* squaring.h - the stages that run on the register machine, and what their planners share. */
#pragma once
#include "plan/plan.h"

extern const struct stage prp_stage, proof_stage, ll_stage, ll_check_stage, pm1_stage, pm1_gcd_stage, cert_stage;
extern const struct stage takeover_stage;

/* Whether a stored outcome may answer the job: with `again`, only its own do. */
bool outcome_counts(const struct plan *plan, const json_t *outcome);

/* Whether the outcome has the member that is wanted; NULL wants it absent. */
bool outcome_matches(const json_t *outcome, const char *key, const json_t *wanted);

/* Sets the step's slot, and its state to what is there. The slot is the kind's, with the variant, which may be empty;
 * a job with `again` has one of its own. */
void step_use_slot(struct step *step, const struct plan *plan, const struct facts *facts, const char *kind,
		   const char *variant);

/* Sets the stage of a step with options and a state: the host's if the state was handed over to it, else the other. */
void step_share_with_host(struct step *step, const struct plan *plan, const struct stage *on_device,
			  const struct stage *on_host);

/* Empties a step again, and returns false. */
bool step_withdraw(struct step *step);

/* The stored factors, as a new array of decimal strings; NULL if there are none. For a work line they are the line's,
 * since its result is for a server that knows no others. */
json_t *known_factors(const struct job *job, const struct facts *facts);

/* What a factor would save the job: its tests' time. */
double factor_worth_seconds(const struct plan *plan, uint64_t p);
