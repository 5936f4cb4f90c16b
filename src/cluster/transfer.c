#include "cluster/transfer.h"

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/json.h"
#include "common/wide.h"

/* Each is [begin, end], and then its back end if that is not the one of the whole transfer. */
static void add_ranges(json_t *covered, const k_ranges *ranges, const char *backend)
{
	VECTOR_FOREACH(range, ranges)
		json_array_append_new(covered, json_pack("[s, s, s*]", u128_text(range->begin).digits,
							 u128_text(range->end).digits, backend));
}

json_t *transfer_of_facts(const struct facts *facts)
{
	json_t *covered = json_array(), *factors = json_array();

	add_ranges(covered, &facts->covered, NULL);
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++)
		add_ranges(covered, &facts->by_backend[backend], backend_name(backend));
	VECTOR_FOREACH(factor, &facts->factors)
		json_array_append_new(factors, json_of_mpz(factor->value));
	return json_pack("{s:I, s:o, s:o, s:I, s:s, s:O*, s:O*}", "exponent", (json_int_t)facts->exponent, "covered",
			 covered, "factors", factors, "time", (json_int_t)facts->trial_time, "backend",
			 backend_name(facts->trial_backend), "outcomes", facts->outcomes, "others", facts->others);
}

static int read_range(const json_t *entry, struct facts *facts)
{
	const char *name = json_string_value(json_array_get(entry, 2));
	enum backend backend = facts->trial_backend;
	struct k_range range;

	if (name && backend_parse(name, &backend) < 0)
		return -EBADMSG;
	if (!u128_from_text(json_string_value(json_array_get(entry, 0)), &range.begin) ||
	    !u128_from_text(json_string_value(json_array_get(entry, 1)), &range.end) || range.begin == 0 ||
	    range.begin >= range.end || range.end > first_k_from_bits(facts->exponent, CANDIDATE_BITS_MAX))
		return fail(-EBADMSG, "a range of k is out of bounds");
	k_ranges_add(&facts->covered, range);
	if (backend != facts->trial_backend)
		k_ranges_add(&facts->by_backend[backend], range);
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
		if (rc == 0 && (rc = proper_divisor_parse(facts->exponent, json_string_value(text), value)) == 0)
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
