/* Sets of k against arrays of flags, and the cache, the copy and the survey of facts against the store. */
#include <math.h>

#include "arith/candidates.h"
#include "common/file.h"
#include "common/json.h"
#include "plan/survey.h"
#include "schedule/facts_cache.h"
#include "store/copy.h"
#include "store/facts_record.h"
#include "support/fixture.h"

enum { SPAN = 200 };

static struct k_range random_range(void)
{
	const u128 begin = test_random_below(SPAN - 20);

	return (struct k_range){ begin, begin + test_random_below(20) };
}

static k_ranges random_set(bool flags[SPAN])
{
	k_ranges set = { 0 };

	memset(flags, 0, SPAN);
	for (uint64_t left = test_random_below(25); left > 0; left--) {
		const struct k_range range = random_range();

		k_ranges_add(&set, range);
		memset(flags + range.begin, true, range.end - range.begin);
	}
	return set;
}

static void assert_set_is(const k_ranges *set, const bool flags[SPAN])
{
	size_t runs = 0;

	for (unsigned k = 0; k < SPAN; k++) {
		runs += flags[k] && (k == 0 || !flags[k - 1]);
		ck_assert_msg(k_ranges_contain(set, k) == flags[k], "k = %u", k);
	}
	ck_assert_uint_eq(set->count, runs);
}

static void assert_answers(const k_ranges *set, const bool flags[SPAN], struct k_range range)
{
	unsigned held = 0, begin = range.begin;
	struct k_range gap;

	for (unsigned k = range.begin; k < range.end; k++)
		held += flags[k];
	while (begin < range.end && flags[begin])
		begin++;

	unsigned end = begin;

	while (end < range.end && !flags[end])
		end++;
	ck_assert(k_ranges_overlap(set, range) == held);
	ck_assert(k_ranges_first_gap(set, range, &gap) == (begin < end));
	ck_assert(begin == end || (gap.begin == begin && gap.end == end));
}

START_TEST(sets_agree_with_flags)
{
	for (unsigned round = test_rounds(200); round > 0; round--) {
		bool flags[SPAN], other_flags[SPAN];
		k_ranges set = random_set(flags), other = random_set(other_flags), rest = k_ranges_copy(&set);

		assert_set_is(&set, flags);
		for (unsigned i = 0; i < 20; i++)
			assert_answers(&set, flags, random_range());
		k_ranges_subtract(&rest, &other);
		for (unsigned k = 0; k < SPAN; k++)
			flags[k] &= !other_flags[k];
		assert_set_is(&rest, flags);
		vector_free(&set);
		vector_free(&other);
		vector_free(&rest);
	}
}
END_TEST

static void save_range(struct store *store, uint64_t p, u128 end)
{
	facts_save(store, &(struct facts){ p, .covered = { &(struct k_range){ 1, end }, 1 } });
}

static u128 cached_end(struct facts_cache *cache, uint64_t p)
{
	const struct facts *facts;

	ck_ok(facts_cache_get(cache, p, &facts));
	ck_assert_uint_eq(facts->exponent, p);
	return facts->covered.count > 0 ? facts->covered.items->end : 0;
}

START_TEST(the_cache_follows_commits_and_aborts)
{
	struct store *store;

	ck_ok(store_open(test_directory(), &store));

	struct facts_cache *cache = facts_cache_new(store);

	ck_assert(cached_end(cache, 11) == 0);
	for (unsigned bits = 1; bits < 128; bits++) { /* numbers of every length */
		const u128 end = ((u128)1 << bits) + 1;

		save_range(store, 11, end);
		ck_ok(store_commit(store));
		ck_assert(cached_end(cache, 11) == end);
		save_range(store, 11, end - 1);
		ck_assert(cached_end(cache, 11) == end - 1);
		store_abort(store);
		ck_assert(cached_end(cache, 11) == end);
		ck_assert(cached_end(cache, 11 + 128) == 0); /* in the same entry */
	}
	facts_cache_free(cache);
	store_close(store);
}
END_TEST

enum { KEYS = 20000 };

static void change_some(struct store *store, unsigned count)
{
	static char content[200];

	while (count-- > 0) {
		const enum table table = TABLE_JOBS + test_random_below(TABLE_COUNT - TABLE_JOBS);

		content[count % 8] = (char)test_random_below(256);
		if (test_random_below(4) == 0)
			store_delete(store, table, test_random_below(KEYS));
		else
			store_put(store, table, test_random_below(KEYS), content, test_random_below(sizeof(content)));
	}
	if (test_random_below(8) == 0)
		store_abort(store);
	ck_ok(store_commit(store));
}

static bool hold_the_same(struct store *a, struct store *b, enum table table, uint64_t key)
{
	struct record ours, theirs;
	const int found = store_get(a, table, key, &ours);

	return found == store_get(b, table, key, &theirs) &&
	       (found == 0 || (ours.size == theirs.size && memcmp(ours.content, theirs.content, ours.size) == 0));
}

START_TEST(a_copy_keeps_up_with_changes)
{
	char *dir = xasprintf("%s/copy", test_directory());
	struct store *store, *copied;
	struct store_copy *copy;
	unsigned steps = 1, differences = 0;
	int rc;

	ck_ok(store_open(test_directory(), &store));
	ck_ok(directory_make(dir));
	for (unsigned i = 0; i < 10; i++)
		change_some(store, KEYS);
	ck_ok(store_copy_open(store, dir, &copy));
	for (; (rc = store_copy_step(copy)) > 0; steps++)
		change_some(store, KEYS / 10);
	ck_ok(rc);
	ck_assert_uint_gt(steps, 2 * TABLE_COUNT);
	store_copy_close(copy);
	ck_ok(store_open(dir, &copied));
	for (enum table table = 0; table < TABLE_COUNT; table++)
		for (uint64_t key = 0; key < KEYS; key++)
			differences += !hold_the_same(store, copied, table, key);
	ck_assert_uint_eq(differences, 0);
	store_close(copied);
	store_close(store);
	free(dir);
}
END_TEST

/* Whole levels must come out whole, and the levels beside them empty. */
START_TEST(a_survey_finds_the_edges_of_levels)
{
	enum { EXPONENTS = 10000, LOW = 64, HIGH = 127 };
	struct store *store;
	const json_t *column, *level;
	size_t index;

	ck_ok(store_open(test_directory(), &store));
	for (uint64_t i = 0; i < EXPONENTS; i++) {
		const uint64_t p = (2 * i + 3) << (i * 48 / EXPONENTS) | 1;
		struct k_range range = { first_k_from_bits(p, LOW), first_k_from_bits(p, HIGH) };

		facts_save(store, &(struct facts){ p, .covered = { &range, 1 } });
	}

	struct survey *survey = survey_new(store);
	int rc;

	while ((rc = survey_step(survey)) > 0)
		;
	ck_ok(rc);

	json_t *result = survey_result(survey);
	uint64_t exponents = 0;

	json_array_foreach(json_object_get(result, "columns"), index, column) {
		exponents += json_count_at(column, "exponents");
		for (size_t bits = 0; bits < CANDIDATE_BITS_MAX; bits++)
			ck_assert(json_real_value(json_array_get(json_object_get(column, "covered"), bits)) ==
				  (bits >= LOW && bits < HIGH ? (double)json_count_at(column, "exponents") : 0));
	}
	ck_assert_uint_eq(exponents, EXPONENTS);
	level = json_array_get(json_object_get(result, "levels"), 100 - LOW);
	ck_assert_double_eq_tol(json_real_at(level, "expected"), EXPONENTS * log(101.0 / 100), 1e-6);
	json_decref(result);
	survey_free(survey);
	store_close(store);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("coverage");
	TCase *cases = tcase_create("coverage");

	tcase_add_test(cases, sets_agree_with_flags);
	tcase_add_test(cases, the_cache_follows_commits_and_aborts);
	tcase_add_test(cases, a_copy_keeps_up_with_changes);
	tcase_add_test(cases, a_survey_finds_the_edges_of_levels);
	suite_add_tcase(suite, cases);
	return suite;
}
