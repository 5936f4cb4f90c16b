#include "plan/verdict.h"

#include "common/json.h"
#include "primality/batch.h"

enum {
	RUNS_MAX = 4, /* so many different residues blame the hardware, and one more would settle nothing */
};

static bool agree_on(const json_t *left, const json_t *right, const char *key)
{
	const json_t *a = json_object_get(left, key), *b = json_object_get(right, key);

	return a == b || json_equal(a, b);
}

bool outcome_is(const json_t *outcome, const char *worktype)
{
	return strcmp(json_text_at(outcome, "worktype"), worktype) == 0;
}

bool outcome_has_status(const json_t *outcome, const char *status)
{
	return strcmp(json_text_at(outcome, "status"), status) == 0;
}

static bool is_test(const json_t *outcome)
{
	return outcome_is(outcome, WORKTYPE_PRP) || outcome_is(outcome, WORKTYPE_LL);
}

bool outcome_is_verdict(const json_t *outcome)
{
	return is_test(outcome) && json_object_get(outcome, "status") && !json_object_get(outcome, "known-factors");
}

bool outcome_is_inherited(const json_t *outcome)
{
	return json_object_get(outcome, INHERITED_ITERATIONS);
}

bool outcome_proves_prime(const json_t *outcome)
{
	return outcome_is(outcome, WORKTYPE_LL) && outcome_has_status(outcome, "P") && !outcome_is_inherited(outcome);
}

/* Known factors do not change a residue. */
static bool same_computation(const json_t *left, const json_t *right)
{
	return is_test(left) && agree_on(left, right, "worktype") && agree_on(left, right, "iteration");
}

bool outcomes_contradict(const json_t *left, const json_t *right)
{
	if (same_computation(left, right))
		return !agree_on(left, right, "res64");
	return outcome_is_verdict(left) && outcome_is_verdict(right) && !agree_on(left, right, "status");
}

static bool has_twin(const json_t *runs, const json_t *outcome)
{
	const json_t *other;
	size_t index;

	json_array_foreach(runs, index, other)
		if (other != outcome && same_computation(outcome, other) && agree_on(outcome, other, "res64"))
			return true;
	return false;
}

bool outcome_is_confirmed(const struct facts *facts, const json_t *outcome)
{
	return has_twin(facts->outcomes, outcome);
}

/* Runs of the other test overrule only a "composite", so that no count of them buries a prime. Two inherited
 * runs may stem from one bad checkpoint. */
bool outcome_is_overruled(const struct facts *facts, const json_t *outcome)
{
	const json_t *other;
	size_t index;

	json_array_foreach(facts->outcomes, index, other)
		if (outcomes_contradict(outcome, other) && !outcome_is_inherited(other) &&
		    outcome_is_confirmed(facts, other) &&
		    (same_computation(outcome, other) || outcome_has_status(other, "P")))
			return !has_twin(facts->outcomes, outcome) && !has_twin(facts->others, outcome);
	return false;
}

static bool is_contradicted(const struct facts *facts, const json_t *outcome, bool by_overruled_too)
{
	const json_t *const lists[] = { facts->outcomes, facts->others }, *other;
	size_t index;

	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		json_array_foreach(lists[i], index, other)
			if (outcomes_contradict(outcome, other) &&
			    (by_overruled_too || !outcome_is_overruled(facts, other)))
				return true;
	return facts->factors.count > 0 && outcome_is_verdict(outcome) && outcome_has_status(outcome, "P");
}

bool outcome_is_disputed(const struct facts *facts, const json_t *outcome)
{
	return is_contradicted(facts, outcome, true);
}

bool outcome_is_in_doubt(const struct facts *facts, const json_t *outcome)
{
	return is_contradicted(facts, outcome, false);
}

static bool awaits_own_run(const struct facts *facts, const json_t *outcome)
{
	const json_t *other;
	size_t index;

	json_array_foreach(facts->outcomes, index, other)
		if (same_computation(outcome, other) && !outcome_is_inherited(other))
			return false;
	return outcome_is(outcome, WORKTYPE_LL) && outcome_has_status(outcome, "P");
}

bool outcome_wants_rerun(const struct facts *facts, const json_t *outcome)
{
	const json_t *other;
	size_t index, runs = 0;

	if (!outcome_is_disputed(facts, outcome))
		return awaits_own_run(facts, outcome);
	json_array_foreach(facts->outcomes, index, other) {
		if (!same_computation(outcome, other))
			continue;
		if (outcome_is_confirmed(facts, other))
			return false;
		runs++;
	}
	return runs < RUNS_MAX;
}
