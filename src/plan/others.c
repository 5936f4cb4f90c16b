#include "plan/others.h"

#include "common/json.h"
#include "plan/verdict.h"

bool others_rule_out(const struct facts *facts)
{
	bool composite = false, prime = false;
	const json_t *result;
	size_t index;

	json_array_foreach(facts->others, index, result) {
		if (json_object_get(result, "factors") || json_object_get(result, "known-factors"))
			return true;
		composite |= outcome_is_verdict(result) && outcome_has_status(result, "C");
		prime |= outcome_is_verdict(result) && outcome_has_status(result, "P");
	}
	return composite && !prime;
}

static uint64_t largest(const struct facts *facts, const char *key)
{
	const json_t *result;
	uint64_t most = 0;
	size_t index;

	json_array_foreach(facts->others, index, result)
		most = MAX(most, json_count_at(result, key));
	return most;
}

unsigned others_trial_depth(const struct facts *facts)
{
	return MAX(largest(facts, "bithi"), 1);
}

uint64_t others_pm1_bound(const struct facts *facts)
{
	return largest(facts, "b1");
}
