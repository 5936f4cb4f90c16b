#include "plan/search.h"

#include <time.h>

#include "arith/candidates.h"
#include "common/wide.h"
#include "plan/primality.h"
#include "plan/result.h"
#include "plan/trial.h"
#include "plan/verdict.h"
#include "square/machine.h"

enum {
	FREE_LEVELS = 8, /* the first few hundred k cost less than starting any task */
};

static double level_seconds(const struct plan *plan, uint64_t p, unsigned bits)
{
	const struct task_item level = { p, first_k_from_bits(p, bits - 1), first_k_from_bits(p, bits) };

	return speeds_seconds(plan->speeds, &trial_stage, &level);
}

/* The level below 2^b holds a factor with a chance of about 1 / b. */
static unsigned depth_that_pays(const struct plan *plan, uint64_t p)
{
	const double test_seconds = speeds_seconds(plan->speeds, &prp_stage, &(struct task_item){ p });
	unsigned bits = u128_bit_length(p) + FREE_LEVELS;

	while (bits < CANDIDATE_BITS_MAX && level_seconds(plan, p, bits + 1) < test_seconds / (bits + 1))
		bits++;
	return bits;
}

/* Whether a stored verdict of that kind counts for the job; with a status, one that says so. */
static bool has_verdict(const struct plan *plan, const struct facts *facts, const char *worktype, const char *status)
{
	const json_t *outcome;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_is_verdict(outcome) && outcome_is(outcome, worktype) && outcome_counts(plan, outcome) &&
		    (!status || outcome_has_status(outcome, status)))
			return true;
	return false;
}

static bool search_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const uint64_t p = facts->exponent;
	const bool has_prp = has_verdict(plan, facts, WORKTYPE_PRP, NULL);
	const bool has_ll = has_verdict(plan, facts, WORKTYPE_LL, NULL);

	if (facts->factors.count > 0)
		return false;
	if (p > MACHINE_MAX_EXPONENT)
		return trial_next(plan, facts, 1, trial_usual_depth(p), step);
	if (!has_prp && !has_ll)
		return trial_next(plan, facts, 1, depth_that_pays(plan, p), step) || prp_next(plan, facts, step);
	if (has_prp && prp_next(plan, facts, step))
		return true;
	return (has_ll || has_verdict(plan, facts, WORKTYPE_PRP, "P")) && ll_next(plan, facts, step);
}

static void search_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	json_t *outcome;
	size_t index;

	trial_all_results(facts, lines);
	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_is_verdict(outcome) && outcome_counts(plan, outcome))
			json_array_append_new(lines, result_of_outcome(facts, outcome));
	results_add_other_factors(facts, lines);
}

const struct planner search_planner = { search_next, search_results };
