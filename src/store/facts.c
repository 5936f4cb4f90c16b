#include "store/facts.h"

#include "arith/candidates.h"
#include "common/wide.h"

void facts_clear(struct facts *facts)
{
	VECTOR_FOREACH(pass, &facts->second_passes)
		vector_free(&pass->covered);
	VECTOR_FOREACH(factor, &facts->factors)
		mpz_clear(factor->value);
	for (size_t i = 0; i < BACKEND_COUNT; i++)
		vector_free(&facts->by_backend[i]);
	vector_free(&facts->covered);
	vector_free(&facts->second_passes);
	vector_free(&facts->factors);
	json_decref(facts->outcomes);
	json_decref(facts->states);
	json_decref(facts->others);
	*facts = (struct facts){ .exponent = facts->exponent };
}

bool facts_add_factor(struct facts *facts, const mpz_t value, bool composite)
{
	size_t index = 0;

	VECTOR_FOREACH(factor, &facts->factors) {
		const int order = mpz_cmp(factor->value, value);

		if (order == 0)
			return false;
		index += order < 0;
	}

	struct factor *factor = vector_insert(&facts->factors, index);

	mpz_init_set(factor->value, value);
	factor->composite = composite;
	return true;
}

static void change_backend(struct facts *facts, enum backend backend)
{
	k_ranges former = k_ranges_copy(&facts->covered);

	for (size_t i = 0; i < BACKEND_COUNT; i++)
		k_ranges_subtract(&former, &facts->by_backend[i]);
	vector_free(&facts->by_backend[facts->trial_backend]);
	vector_free(&facts->by_backend[backend]);
	facts->by_backend[facts->trial_backend] = former;
	facts->trial_backend = backend;
}

void facts_cover(struct facts *facts, struct k_range range, enum backend backend)
{
	if (backend != facts->trial_backend)
		change_backend(facts, backend);
	for (size_t i = 0; i < BACKEND_COUNT; i++)
		if (k_ranges_overlap(&facts->by_backend[i], range) > 0)
			k_ranges_subtract(&facts->by_backend[i], &(k_ranges){ &range, 1 });
	k_ranges_add(&facts->covered, range);
}

enum backend facts_backend(const struct facts *facts, struct k_range range)
{
	u128 counts[BACKEND_COUNT] = { 0 };
	enum backend most = facts->trial_backend;

	counts[most] = k_ranges_overlap(&facts->covered, range);
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++)
		if (backend != facts->trial_backend) {
			counts[backend] = k_ranges_overlap(&facts->by_backend[backend], range);
			counts[facts->trial_backend] -= counts[backend];
		}
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++)
		most = counts[backend] > counts[most] ? backend : most;
	return most;
}

static struct second_pass *find_pass(const struct facts *facts, uint64_t job_id)
{
	VECTOR_FOREACH(pass, &facts->second_passes)
		if (pass->job_id == job_id)
			return pass;
	return NULL;
}

const k_ranges *facts_second_pass(const struct facts *facts, uint64_t job_id)
{
	const struct second_pass *pass = find_pass(facts, job_id);

	return pass ? &pass->covered : NULL;
}

void facts_cover_again(struct facts *facts, uint64_t job_id, struct k_range range)
{
	struct second_pass *pass = find_pass(facts, job_id);

	if (!pass) {
		pass = vector_push(&facts->second_passes);
		pass->job_id = job_id;
	}
	k_ranges_add(&pass->covered, range);
}

void facts_add_outcome(struct facts *facts, json_t *outcome)
{
	json_t *run = json_object_get(outcome, "run"), *earlier;
	size_t index;

	if (!facts->outcomes)
		facts->outcomes = json_array();
	json_array_foreach(facts->outcomes, index, earlier)
		if (run && json_equal(run, json_object_get(earlier, "run"))) {
			json_array_set_new(facts->outcomes, index, outcome);
			return;
		}
	json_array_append_new(facts->outcomes, outcome);
}

bool facts_add_other(struct facts *facts, json_t *result)
{
	const json_t *earlier;
	size_t index;

	json_array_foreach(facts->others, index, earlier)
		if (json_equal(result, earlier)) {
			json_decref(result);
			return false;
		}
	facts->others = facts->others ?: json_array();
	json_array_append_new(facts->others, result);
	return true;
}

void facts_set_state(struct facts *facts, const char *slot, json_t *state)
{
	if (!facts->states)
		facts->states = json_object();
	if (state)
		json_object_set_new(facts->states, slot, state);
	else
		json_object_del(facts->states, slot);
	if (json_object_size(facts->states) == 0) {
		json_decref(facts->states);
		facts->states = NULL;
	}
}

u128 factor_k(uint64_t p, const mpz_t factor, bool composite)
{
	return composite || mpz_sizeinbase(factor, 2) > CANDIDATE_BITS_MAX ? 0 : u128_from_mpz(factor) / 2 / p;
}
