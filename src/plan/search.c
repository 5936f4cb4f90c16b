/* A stage pays if its chance of a factor, times what the test would take, exceeds its own time. Of those that pay, the
 * one with more chance a second goes first: P-1 usually comes before the last level or two of trial factoring. */
#include "plan/search.h"

#include "arith/candidates.h"
#include "common/wide.h"
#include "plan/odds.h"
#include "plan/others.h"
#include "plan/pm1.h"
#include "plan/primality.h"
#include "plan/result.h"
#include "plan/squaring.h"
#include "plan/trial.h"
#include "plan/verdict.h"
#include "square/machine.h"

enum {
	FREE_LEVELS = 8, /* the first few hundred k cost less than starting any task */
};

/* The depth up to which each level has more than the given chance a second. */
static unsigned depth_above(const struct plan *plan, uint64_t p, double yield, struct pm1_bounds tried)
{
	unsigned bits = u128_bit_length(p) + FREE_LEVELS;

	for (; bits < CANDIDATE_BITS_MAX; bits++) {
		const struct task_item level = { .exponent = p,
						 .k_begin = first_k_from_bits(p, bits),
						 .k_end = first_k_from_bits(p, bits + 1) };

		/* P-1 takes most of the chance of the first levels, but those are next to free. */
		if (trial_chance(p, bits, bits + 1, tried) <=
			    yield * speeds_seconds(plan->speeds, &trial_stage, &level) &&
		    (tried.b1 == 0 || bits > u128_bit_length(p) + u128_bit_length(MAX(tried.b1, tried.b2))))
			break;
	}
	return bits;
}

/* That others have done one level need not mean those below. So far under our depth, those cost under 1%. */
enum { RECHECK_MARGIN_BITS = 7 };

static bool factoring_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const uint64_t p = facts->exponent;
	const double break_even = 1 / factor_worth_seconds(plan, p);
	const struct pm1_bounds tried = pm1_tried(plan, facts);
	const unsigned depth = depth_above(plan, p, break_even, tried);
	const struct pm1_prospect prospect = pm1_prospect(plan, p, MAX(depth, trial_depth(facts)));
	const unsigned first = prospect.pays ? depth_above(plan, p, prospect.chance / prospect.seconds, tried) : depth;
	const bool afresh = job_has(plan->job, OPTION_AGAIN);
	const unsigned low = afresh ? 1 : others_trial_depth(facts);
	const bool pm1_is_done = !afresh && 2 * others_pm1_bound(facts) > prospect.bounds.b1;
	const unsigned nearly_free = MIN(low, MAX(depth, RECHECK_MARGIN_BITS) - RECHECK_MARGIN_BITS);

	return trial_next(plan, facts, 1, nearly_free, step) || trial_next(plan, facts, low, first, step) ||
	       (!pm1_is_done && pm1_next_if_it_pays(plan, facts, step)) || trial_next(plan, facts, low, depth, step);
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

/* The stage that found the least factor finds it anew. */
static bool refinding_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	if (mpz_sizeinbase(facts->factors.items->value, 2) <= trial_depth(facts))
		return trial_next(plan, facts, 1, trial_depth(facts), step);
	return pm1_next_repeating_a_find(plan, facts, step);
}

static bool search_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const uint64_t p = facts->exponent;
	const bool has_prp = has_verdict(plan, facts, WORKTYPE_PRP, NULL);
	const bool has_ll = has_verdict(plan, facts, WORKTYPE_LL, NULL);

	if (facts->factors.count > 0)
		return job_has(plan->job, OPTION_AGAIN) && refinding_next(plan, facts, step);
	if (!has_prp && !has_ll && !job_has(plan->job, OPTION_AGAIN) && others_rule_out(facts))
		return false;
	if (p > MACHINE_MAX_EXPONENT)
		return trial_next(plan, facts, 1, trial_usual_depth(p), step);
	if (!has_prp && !has_ll)
		return (!prp_has_begun(plan, facts) && factoring_next(plan, facts, step)) ||
		       prp_next(plan, facts, step);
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
		if (outcome_counts(plan, outcome) && (outcome_is_verdict(outcome) || outcome_is(outcome, WORKTYPE_PM1)))
			json_array_append_new(lines, result_of_outcome(facts, outcome));
	results_add_other_factors(facts, lines);
}

const struct planner search_planner = { search_next, search_results };
