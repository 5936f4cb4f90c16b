#include "cluster/transfer.h"

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/json.h"
#include "common/wide.h"
#include "plan/others.h"

json_t *transfer_of_facts(const struct facts *facts)
{
	json_t *covered = json_array(), *factors = json_array();

	VECTOR_FOREACH(range, &facts->covered)
		json_array_append_new(
			covered, json_pack("[s, s]", u128_text(range->begin).digits, u128_text(range->end).digits));
	VECTOR_FOREACH(factor, &facts->factors)
		json_array_append_new(factors, json_of_mpz(factor->value));
	return json_pack("{s:I, s:o, s:o, s:I, s:s, s:O*, s:O*}", "exponent", (json_int_t)facts->exponent, "covered",
			 covered, "factors", factors, "time", (json_int_t)facts->trial_time, "backend",
			 backend_name(facts->trial_backend), "outcomes", facts->outcomes, "others", facts->others);
}

static int read_range(const json_t *pair, struct facts *facts)
{
	struct k_range range;

	if (!u128_from_text(json_string_value(json_array_get(pair, 0)), &range.begin) ||
	    !u128_from_text(json_string_value(json_array_get(pair, 1)), &range.end) || range.begin == 0 ||
	    range.begin >= range.end || range.end > first_k_from_bits(facts->exponent, CANDIDATE_BITS_MAX))
		return fail(-EBADMSG, "a range of k is out of bounds");
	k_ranges_add(&facts->covered, range);
	return 0;
}

static int read_factors(const json_t *holder, struct facts *facts)
{
	const json_t *text;
	size_t index;
	mpz_t value;
	int rc = 0;

	mpz_init(value);
	json_array_foreach(json_object_get(holder, "factors"), index, text)
		if (rc == 0 && (rc = others_read_factor(facts->exponent, json_string_value(text), value)) == 0)
			facts_add_factor(facts, value, !is_prime(value));
	mpz_clear(value);
	return rc;
}

static int read_outcome(const json_t *outcome, struct facts *facts)
{
	if (!*json_text_at(outcome, "worktype"))
		return fail(-EBADMSG, "a result has no work type");

	json_t *copy = json_deep_copy(outcome);

	json_object_del(copy, "job");
	facts_add_outcome(facts, copy);
	return read_factors(outcome, facts);
}

int transfer_to_facts(const json_t *transfer, struct facts *facts)
{
	const json_t *item;
	size_t index;
	int rc = backend_parse(json_text_at(transfer, "backend"), &facts->trial_backend)
			 ?: read_factors(transfer, facts);

	facts->trial_time = (int64_t)json_count_at(transfer, "time");
	json_array_foreach(json_object_get(transfer, "covered"), index, item)
		rc = rc ?: read_range(item, facts);
	json_array_foreach(json_object_get(transfer, "outcomes"), index, item)
		rc = rc ?: read_outcome(item, facts);
	return rc;
}
