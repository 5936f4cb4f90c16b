#include "plan/summary.h"

#include "common/json.h"
#include "plan/result.h"
#include "plan/trial.h"
#include "plan/verdict.h"

const char *summary_verdict(const struct facts *facts)
{
	const char *verdict = facts->factors.count > 0 ? "composite" : "unknown";
	const json_t *outcome;
	bool proved = false;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome) {
		if (!outcome_is_verdict(outcome) || outcome_is_overruled(facts, outcome))
			continue;
		if (outcome_is_in_doubt(facts, outcome))
			return "disputed";
		proved |= outcome_proves_prime(outcome);
		verdict = !outcome_has_status(outcome, "P") ? "composite" : proved ? "prime" : "probable prime";
	}
	return verdict;
}

json_t *summary_of_facts(const struct facts *facts)
{
	json_t *factors = json_array();

	VECTOR_FOREACH(factor, &facts->factors)
		json_array_append_new(factors, json_of_mpz(factor->value));
	return json_pack("{s:I, s:s, s:i, s:o, s:o, s:O*}", "exponent", (json_int_t)facts->exponent, "verdict",
			 summary_verdict(facts), "trial_bits", trial_depth(facts), "factors", factors, "results",
			 results_of_facts(facts), "others", facts->others);
}
