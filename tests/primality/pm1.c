/* P-1 finds every factor that its bounds promise, and no false one. */
#include <inttypes.h>
#include <limits.h>
#include <primesieve.h>
#include <stdio.h>

#include "primality/batch.h"
#include "primality/harness.h"
#include "primality/pairing.h"
#include "primality/pm1.h"

static json_t *run_bounds(struct facts *facts, uint64_t b1, uint64_t b2, const char *more, bool in_pieces)
{
	char *options = xasprintf("{'b1': %" PRIu64 ", 'b2': %" PRIu64 "%s}", b1, b2, more);
	json_t *outcome = (in_pieces ? run_in_pieces : run_to_end)(&pm1_task, host_context(), facts, options);

	free(options);
	return outcome;
}

static const struct {
	uint64_t p, b1, b2;
	const char *more, *expected;
} cases[] = {
	{ 10007, 3, 0, "", "{'worktype': 'P-1', 'status': 'F', 'factors': ['240169'], 'b1': 3, 'b2': null}" },
	{ 10007, 3, 0, ", 'known-factors': ['240169']",
	  "{'status': 'NF', 'factors': null, 'known-factors': ['240169']}" },
	{ 10007, 40, 300, "", "{'factors': ['240169', '60282169', '136255313'], 'b1': 40, 'b2': 300}" },
	{ 10007, 40, 300, ", 'known-factors': ['240169']", "{'factors': ['60282169', '136255313']}" },
	/* Bounds that catch every factor, in the first stage and in the second. */
	{ 11, 100, 0, "", "{'factors': ['23', '89']}" },
	{ 29, 100, 1000, "", "{'factors': ['233', '1103', '2089']}" },
	{ 67, 3000, 9000, "", "{'factors': ['193707721', '761838257287']}" },
	{ 137, 100, 0, "", "{'status': 'NF'}" },
	/* Mp itself is no factor. */
	{ 2, 10, 100, "", "{'status': 'NF'}" },
	{ 3, 10, 100, "", "{'status': 'NF'}" },
	{ 31, 400, 0, "", "{'status': 'NF'}" },
	{ 61, 400, 2000, "", "{'status': 'NF'}" },
};

START_TEST(known_cases_come_out_right)
{
	const size_t i = _i / 2;
	struct facts facts = { cases[i].p };

	bench.stride = 20;
	assert_members(run_bounds(&facts, cases[i].b1, cases[i].b2, cases[i].more, _i % 2), cases[i].expected);
	ck_assert_uint_eq(facts.factors.count, json_array_size(json_object_get(last_outcome(&facts), "factors")));
	ck_assert_ptr_null(facts.states);
	ck_assert_uint_eq(count_files("residues"), 0);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_prime_at_the_end_of_the_second_stage_is_not_skipped)
{
	struct facts facts = { 250013 };

	bench.stride = 1500;
	assert_members(run_in_pieces(&pm1_task, host_context(), &facts, "{'b1': 241, 'b2': 31727}"),
		       "{'factors': ['30586418411057'], 'error-code': '00000000'}");
	facts_clear(&facts);
}
END_TEST

START_TEST(both_stages_and_an_extension_run_on_the_device)
{
	const struct task_context context = device_context(BACKEND_FP64);
	struct facts facts = { 10007 };

	bench.stride = 200;
	run_to_end(&pm1_task, context, &facts, "{'b1': 30, 'keep': true}");
	assert_members(run_in_pieces(&pm1_task, context, &facts, "{'b1': 40, 'b2': 3000}"),
		       "{'factors': ['240169', '60282169', '136255313'], 'error-code': '00000000', 'backend': 'fp64'}");
	facts_clear(&facts);
}
END_TEST

/* For each factor 2kp + 1 with a small k, PARI gives the least bounds that promise it: B2 is k's largest prime. */
static char *factors_with_tight_bounds(void)
{
	return ask_pari("forprime(p = 11, 1500, for(k = 2, 8000, my(q = 2*k*p + 1);"
			" if(Mod(2, q)^p == 1 && isprime(q) && q < 2^p - 1, my(f = factor(k), n = #f~,"
			" b1 = vecmax(vector(n + 1, i, if(i > n, 1, if(i == n && f[i, 2] == 1, 1, f[i, 1]^f[i, 2])))));"
			" print(p, \" \", q, \" \", b1, \" \", max(b1, f[n, 1])))))");
}

static void assert_finds(const struct facts *facts, const json_t *outcome, uint64_t q)
{
	bool found = false;
	mpz_t power;

	mpz_init(power);
	VECTOR_FOREACH(factor, &facts->factors) {
		mpz_set_ui(power, 2);
		mpz_powm_ui(power, power, facts->exponent, factor->value);
		ck_assert(mpz_cmp_ui(power, 1) == 0 && mpz_probab_prime_p(factor->value, 20));
		found |= mpz_cmp_ui(factor->value, q) == 0;
	}
	ck_assert_msg(found, "M%" PRIu64 " has %" PRIu64 ", but: %s", facts->exponent, q, json_dumps(outcome, 0));
	assert_members(outcome, "{'error-code': '00000000'}");
	mpz_clear(power);
}

enum manner {
	LAST_BELOW_B2,
	FIRST_ABOVE_B1,
	ANYWHERE,
	IN_PIECES,
	BY_EXTENSION,
	MANNER_COUNT,
};

START_TEST(every_promised_factor_is_found)
{
	char *table = factors_with_tight_bounds(), *next = table;
	unsigned tried = 0;

	for (uint64_t p; (p = strtoull(next, &next, 10)) > 0; tried++) {
		const uint64_t q = strtoull(next, &next, 10);
		uint64_t b1 = strtoull(next, &next, 10), b2 = strtoull(next, &next, 10);
		struct facts facts = { p };

		if (_i == FIRST_ABOVE_B1)
			b1 = MAX(b1, b2 - 1);
		else if (_i != LAST_BELOW_B2)
			b1 += test_random_below(20);
		if (_i != LAST_BELOW_B2)
			b2 = b1 + b2 + test_random_below(_i == IN_PIECES ? 500 : 40 * b2);
		bench.stride = _i == IN_PIECES ? 1 + b2 / 30 : 0;
		if (_i == BY_EXTENSION) {
			run_bounds(&facts, b1 - b1 / 3, test_random_below(b2), ", 'keep': true", false);
			run_bounds(&facts, b1, test_random_below(b2), ", 'keep': true", false);
		}

		const json_t *outcome = run_bounds(&facts, b1, b2, "", _i == IN_PIECES);

		/* The last outcome lists it, whichever run met it first. */
		assert_members(outcome, "{'status': 'F'}");
		assert_finds(&facts, outcome, q);
		facts_clear(&facts);
	}
	ck_assert_uint_gt(tried, 100);
	free(table);
}
END_TEST

START_TEST(larger_bounds_go_on_from_smaller_ones)
{
	struct facts facts = { 1277 };

	run_bounds(&facts, 100000, 0, ", 'keep': true", false);
	bench.operations = 0;
	assert_members(run_bounds(&facts, 110000, 2000000, ", 'keep': true", false), "{'b1': 110000, 'b2': 2000000}");
	ck_assert_uint_lt(bench.operations, 20000 + 100000);
	bench.operations = 0;
	assert_members(run_bounds(&facts, 1000, 2100000, ", 'keep': true", false), "{'b1': 110000, 'b2': 2100000}");
	ck_assert_uint_lt(bench.operations, 10000);
	ck_assert_uint_eq(count_files("residues"), 2);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_factor_from_the_first_stage_can_end_the_run)
{
	struct facts facts = { 10007 };

	assert_members(run_bounds(&facts, 10, 1000000000, ", 'stop': true", false),
		       "{'factors': ['240169'], 'b1': 10, 'b2': null}");
	facts_clear(&facts);
}
END_TEST

/* The state is stored before the GCD and ends only with its outcome, as if the process had been killed in between. */
START_TEST(a_gcd_that_was_not_stored_is_done_again)
{
	struct facts facts = { 10007 };

	ck_assert_ptr_null(run_bounds(&facts, 40, 300, ", 'hand-over': true", false));
	ck_assert(state_is_handed_over(json_object_get(facts.states, "pm1")));
	bench.operations = 0;
	assert_members(run_bounds(&facts, 40, 300, ", 'host-only': true", false),
		       "{'factors': ['240169', '60282169', '136255313']}");
	ck_assert_uint_eq(bench.operations, 0);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_damaged_file_loses_no_factor)
{
	struct facts facts = { 10007 };

	run_bounds(&facts, 40, 300, ", 'hand-over': true", false);

	char *path = copy_path(&facts, "pm1", _i ? COPY_LATEST : COPY_ANCHOR);

	flip_bit_in_file(path, 100);
	ck_assert_ptr_null(run_bounds(&facts, 40, 300, ", 'host-only': true", false));
	ck_assert(!state_is_handed_over(json_object_get(facts.states, "pm1")));
	assert_members(run_bounds(&facts, 40, 300, "", false), "{'factors': ['240169', '60282169', '136255313']}");
	free(path);
	facts_clear(&facts);
}
END_TEST

/* k = 2^2 * 3 * 251 for the larger factor. The second round extends the first stage, and so has another base. */
START_TEST(the_first_stage_catches_every_flipped_bit)
{
	for (unsigned round = 0; round < test_rounds(60); round++) {
		struct facts facts = { 10007 };

		bench = (struct bench){ 0 };
		if (round % 2 == 1)
			run_bounds(&facts, 200, 0, ", 'keep': true", false);
		bench = (struct bench){ 0, FAULT_FLIP, 20 + test_random_below(round % 2 == 1 ? 120 : 400) };
		assert_members(run_bounds(&facts, 251, 0, "", false),
			       "{'factors': ['240169', '60282169', '136255313'], 'errors': {'gerbicz': 1}}");
		facts_clear(&facts);
	}
}
END_TEST

START_TEST(the_second_stage_recovers)
{
	static const enum fault faults[] = { FAULT_ZERO, FAULT_ROUND_OFF };

	for (unsigned round = 0; round < test_rounds(20); round++) {
		struct facts facts = { 10007 };

		bench = (struct bench){ 0 };
		run_bounds(&facts, 40, 40, ", 'keep': true", false);
		bench = (struct bench){ 0, faults[_i], 600 + test_random_below(300) };
		assert_members(run_bounds(&facts, 40, 10000, "", false),
			       "{'factors': ['240169', '60282169', '136255313']}");
		ck_assert_uint_eq(bench.faults, 1);
		facts_clear(&facts);
	}
}
END_TEST

/* k = 3 * 103 for the one factor. The faults are those of the first products, which fill the table. */
START_TEST(an_error_in_filling_the_table_loses_no_factor)
{
	for (uint64_t operation = 0; operation < 40; operation++) {
		struct facts facts = { 216127 };

		bench = (struct bench){ 0 };
		run_bounds(&facts, 7, 7, ", 'keep': true", false);
		bench = (struct bench){ 0, FAULT_FLIP, operation };
		assert_members(run_bounds(&facts, 7, 200, "", false), "{'factors': ['133566487']}");
		ck_assert_uint_eq(bench.faults, 1);
		facts_clear(&facts);
	}
}
END_TEST

/* Marks n, and what it stands for if it is a multiple of 11. */
static void mark_served(bool *served, uint64_t n, struct prime_range range)
{
	for (; n > 0; n /= 11) {
		if (n <= range.end)
			served[n] = true;
		if (n % 11 != 0)
			break;
	}
}

/* Returns the products, having checked that they serve every prime. */
static uint64_t check_schedules(struct prime_range range, size_t entries)
{
	const struct pairing pairing = pairing_choose(range, entries);
	bool *served = xcalloc(range.end + 1, sizeof(bool));
	VECTOR(uint64_t) table = { 0 };
	struct schedule schedule = { 0 };
	uint64_t products = 0;
	size_t count;

	for (uint32_t unit = 0; unit < pairing.units; unit++)
		for (uint32_t r = 1; r < pairing.step / 2; r++)
			if (pairing_has_residue(pairing, r))
				*vector_push(&table) = pairing_unit_offset(pairing, unit) + r;
	ck_assert_uint_le(table.count, MAX(entries, 1));
	for (uint64_t position = schedule_first_position(range); position < range.end; position = schedule.end) {
		schedule_build(&schedule, pairing, range, position);
		products += schedule.starts[schedule.rows] + 2 * schedule.rows;
		for (uint32_t row = 0; row < schedule.rows; row++)
			for (uint32_t i = schedule.starts[row]; i < schedule.starts[row + 1] && table.items; i++) {
				const int64_t centre = (schedule.first_row + row) * pairing.step;

				mark_served(served, centre + table.items[schedule.entries[i]], range);
				mark_served(served, llabs(centre - (int64_t)table.items[schedule.entries[i]]), range);
			}
	}

	uint64_t *primes = primesieve_generate_primes(MAX(range.begin, 7) + 1, range.end, &count, UINT64_PRIMES);

	for (size_t i = 0; i < count; i++)
		if (!served[primes[i]])
			ck_abort_msg("%" PRIu64 " is left out, with %zu entries", primes[i], entries);
	primesieve_free(primes);
	schedule_clear(&schedule);
	vector_free(&table);
	free(served);
	return products;
}

START_TEST(the_pairs_serve_every_prime)
{
	for (unsigned round = 0; round < test_rounds(300); round++) {
		const uint64_t begin = 1 + test_random_below(1 << test_random_below(16));

		check_schedules(
			(struct prime_range){ begin, begin + 1 + test_random_below(1 << test_random_below(20)) },
			test_random_below(1 << test_random_below(12)));
	}
}
END_TEST

START_TEST(a_large_table_needs_under_six_products_for_ten_primes)
{
	const struct prime_range range = { 700000, 21000000 };

	ck_assert_uint_lt(check_schedules(range, 630), 0.6 * primesieve_count_primes(range.begin, range.end));
}
END_TEST

START_TEST(the_self_test_passes)
{
	const struct task_context context = host_context();

	ck_ok(pm1_task.self_test(&context));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("P-1");
	TCase *factors = tcase_create("factors"), *faults = tcase_create("faults"), *pairs = tcase_create("pairs");

	tcase_add_loop_test(factors, known_cases_come_out_right, 0, 2 * ARRAY_LENGTH(cases));
	tcase_add_test(factors, a_prime_at_the_end_of_the_second_stage_is_not_skipped);
	tcase_add_test(factors, both_stages_and_an_extension_run_on_the_device);
	tcase_add_loop_test(factors, every_promised_factor_is_found, 0, MANNER_COUNT);
	tcase_add_test(factors, larger_bounds_go_on_from_smaller_ones);
	tcase_add_test(factors, a_factor_from_the_first_stage_can_end_the_run);
	tcase_add_test(factors, the_self_test_passes);
	tcase_add_test(faults, a_gcd_that_was_not_stored_is_done_again);
	tcase_add_loop_test(faults, a_damaged_file_loses_no_factor, 0, 2);
	tcase_add_test(faults, the_first_stage_catches_every_flipped_bit);
	tcase_add_loop_test(faults, the_second_stage_recovers, 0, 2);
	tcase_add_test(faults, an_error_in_filling_the_table_loses_no_factor);
	tcase_add_test(pairs, the_pairs_serve_every_prime);
	tcase_add_test(pairs, a_large_table_needs_under_six_products_for_ten_primes);
	suite_add_tcase(suite, factors);
	suite_add_tcase(suite, faults);
	suite_add_tcase(suite, pairs);
	return suite;
}
