#include "cluster/merge.h"

#include <inttypes.h>

#include "arith/candidates.h"
#include "cluster/foreign.h"
#include "cluster/transfer.h"
#include "common/failure.h"
#include "common/json.h"
#include "common/wide.h"
#include "plan/verdict.h"
#include "store/facts_record.h"

struct merge {
	struct store *store;
	json_t *findings;
	json_int_t new_count, known_count;
};

/* Records the last failure as a finding. */
static void add_finding(struct merge *merge, const char *kind, uint64_t p)
{
	json_array_append_new(merge->findings, json_pack("{s:s, s:I, s:o}", "kind", kind, "exponent", (json_int_t)p,
							 "message", json_lossy_string(failure_text())));
}

static bool has_factor(const struct facts *facts, const mpz_t value)
{
	VECTOR_FOREACH(factor, &facts->factors)
		if (mpz_cmp(factor->value, value) == 0)
			return true;
	return false;
}

/* Holds a factor against trial factoring that should have found it. */
static void check_coverage(struct merge *merge, const struct facts *facts, const mpz_t factor)
{
	const uint64_t p = facts->exponent;

	if (has_factor(facts, factor) || !k_ranges_contain(&facts->covered, factor_k(p, factor, false)) ||
	    !is_prime(factor))
		return;
	failure_set("M%" PRIu64 ": the factor %s lies in a range that was held to be clear", p,
		    u128_text(u128_from_mpz(factor)).digits);
	add_finding(merge, "disagreement", p);
}

static const char *origin_of(const json_t *result)
{
	return json_string_value(json_object_get(result, "origin")) ?: PACKAGE_NAME;
}

static void check_against(struct merge *merge, uint64_t p, const json_t *result, const json_t *earlier_ones)
{
	const json_t *earlier;
	size_t index;

	json_array_foreach(earlier_ones, index, earlier)
		if (outcomes_contradict(result, earlier)) {
			failure_set("M%" PRIu64 ": %s residue %s from %s, but %s residue %s from %s", p,
				    json_text_at(result, "worktype"), json_text_at(result, "res64"), origin_of(result),
				    json_text_at(earlier, "worktype"), json_text_at(earlier, "res64"),
				    origin_of(earlier));
			add_finding(merge, "disagreement", p);
		}
}

static void check_residue(struct merge *merge, const struct facts *facts, const json_t *result)
{
	check_against(merge, facts->exponent, result, facts->outcomes);
	check_against(merge, facts->exponent, result, facts->others);
}

/* 1 if it is new. */
static int merge_foreign(struct merge *merge, struct facts *facts, const json_t *line)
{
	json_t *result, *text;
	size_t index;
	mpz_t factor;
	const int rc = foreign_result(line, facts->exponent, &result);

	if (rc < 0 || !result)
		return rc;
	check_residue(merge, facts, result);
	mpz_init(factor);
	json_array_foreach(json_object_get(result, "factors"), index, text)
		if (mpz_set_str(factor, json_string_value(text), 10) == 0)
			check_coverage(merge, facts, factor);
	mpz_clear(factor);
	return facts_add_other(facts, result);
}

/* A run is stored first without its proof and then with it. */
static bool has_outcome(const struct facts *facts, const json_t *outcome)
{
	const json_t *run = json_object_get(outcome, "run");
	json_t *stored;
	size_t index;
	bool found = false;

	json_array_foreach(facts->outcomes, index, stored) {
		json_t *bare = json_copy(stored);

		json_object_del(bare, "job");
		found |= json_equal(bare, outcome) ||
			 (json_equal(run, json_object_get(stored, "run")) && !outcomes_contradict(outcome, stored) &&
			  (json_object_get(stored, "proof") || !json_object_get(outcome, "proof")));
		json_decref(bare);
	}
	return found;
}

/* Two copies of one checkpoint can end in different residues, and both must stay. */
static bool merge_outcome(struct merge *merge, struct facts *facts, json_t *outcome)
{
	const json_t *stored;
	size_t index;

	check_residue(merge, facts, outcome);
	json_array_foreach(facts->outcomes, index, stored)
		if (outcomes_contradict(outcome, stored) &&
		    json_equal(json_object_get(outcome, "run"), json_object_get(stored, "run")))
			json_object_del(outcome, "run");
	if (has_outcome(facts, outcome))
		return false;
	facts_add_outcome(facts, json_incref(outcome));
	return true;
}

/* False if there were none. */
static bool cover_gaps(struct facts *facts, const k_ranges *ranges, enum backend backend)
{
	bool had_gaps = false;
	struct k_range gap;

	VECTOR_FOREACH(range, ranges)
		while (k_ranges_first_gap(&facts->covered, *range, &gap)) {
			facts_cover(facts, gap, backend);
			had_gaps = true;
		}
	return had_gaps;
}

static bool merge_trial(struct merge *merge, struct facts *facts, const struct facts *incoming)
{
	bool is_new = false, covers_more = false;

	VECTOR_FOREACH(factor, &facts->factors)
		check_coverage(merge, incoming, factor->value);
	VECTOR_FOREACH(factor, &incoming->factors) {
		check_coverage(merge, facts, factor->value);
		is_new |= facts_add_factor(facts, factor->value, factor->composite);
	}
	for (enum backend backend = BACKEND_FP64; backend < BACKEND_COUNT; backend++)
		covers_more |= cover_gaps(facts, &incoming->by_backend[backend], backend);
	covers_more |= cover_gaps(facts, &incoming->covered, incoming->trial_backend);
	if (covers_more)
		facts->trial_time = MAX(facts->trial_time, incoming->trial_time);
	return is_new || covers_more;
}

/* 1 if any of it is new. One bad factor casts doubt on the whole record. */
static int merge_transfer(struct merge *merge, struct facts *facts, const json_t *transfer)
{
	struct facts incoming = { .exponent = facts->exponent };
	int rc = transfer_to_facts(transfer, &incoming);
	bool is_new = rc == 0 && merge_trial(merge, facts, &incoming);
	json_t *item;
	size_t index;

	json_array_foreach(incoming.outcomes, index, item)
		is_new |= rc == 0 && merge_outcome(merge, facts, item);
	json_array_foreach(json_object_get(transfer, "others"), index, item) {
		rc = rc < 0 ? rc : merge_foreign(merge, facts, item);
		is_new |= rc > 0;
	}
	facts_clear(&incoming);
	return rc < 0 ? rc : is_new;
}

typedef int merger(struct merge *merge, struct facts *facts, const json_t *item);

/* Fails only if the store does. */
static int merge_item(struct merge *merge, merger *add, const json_t *item)
{
	const uint64_t p = foreign_exponent(item);
	struct facts facts = { 0 };
	int rc = is_prime_u128(p) ? facts_load(merge->store, p, &facts) : 0;

	if (rc < 0)
		return rc;
	rc = facts.exponent ? add(merge, &facts, item) : fail(-EBADMSG, "it has no prime exponent");
	if (rc > 0)
		facts_save(merge->store, &facts);
	if (rc < 0 && json_object_get(item, "line"))
		failure_prefix("line %" PRIu64, json_count_at(item, "line"));
	if (rc < 0)
		add_finding(merge, "refused", p);
	merge->new_count += rc > 0;
	merge->known_count += rc == 0;
	facts_clear(&facts);
	return 0;
}

int merge_request(struct store *store, const json_t *request, json_t *findings, json_t **ret)
{
	struct merge merge = { store, findings };
	const json_t *item;
	size_t index;
	int rc = 0;

	json_array_foreach(json_object_get(request, "facts"), index, item)
		rc = rc ?: merge_item(&merge, merge_transfer, item);
	json_array_foreach(json_object_get(request, "results"), index, item)
		rc = rc ?: merge_item(&merge, merge_foreign, item);
	if (rc < 0)
		store_abort(store);
	rc = rc ?: store_commit(store);
	if (rc == 0)
		*ret = json_pack("{s:I, s:I}", "new", merge.new_count, "known", merge.known_count);
	return rc;
}
