/* verdict.h - what the stored PRP and Lucas-Lehmer runs on one exponent say, and where they disagree. */
#pragma once
#include "store/facts.h"

#define WORKTYPE_PRP "PRP-3"
#define WORKTYPE_LL "LL"

bool outcome_is(const json_t *outcome, const char *worktype);
bool outcome_has_status(const json_t *outcome, const char *status);
/* Whether it is a whole test of Mp itself. */
bool outcome_is_verdict(const json_t *outcome);

/* Whether it goes on from another program's checkpoint. */
bool outcome_is_inherited(const json_t *outcome);
/* Only a Lucas-Lehmer test that is wholly ours does: no check can vouch for an inherited value. */
bool outcome_proves_prime(const json_t *outcome);

bool outcomes_contradict(const json_t *left, const json_t *right);
/* Whether another run, or a known factor, contradicts it. */
bool outcome_is_disputed(const struct facts *facts, const json_t *outcome);
/* Whether another run of its kind has the same residue. */
bool outcome_is_confirmed(const struct facts *facts, const json_t *outcome);
/* Whether it stands alone against two of our runs that agree, one of them wholly ours. */
bool outcome_is_overruled(const struct facts *facts, const json_t *outcome);
/* Whether it is disputed by anything that is not overruled. */
bool outcome_is_in_doubt(const struct facts *facts, const json_t *outcome);

/* Whether the test behind it should be run once more: it is disputed, no two runs of that test agree, and there have
 * been only a few; or it says prime on inherited work alone. */
bool outcome_wants_rerun(const struct facts *facts, const json_t *outcome);
