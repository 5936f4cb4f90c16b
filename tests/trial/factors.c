/* Trial factoring finds GMP's factors and claims just what it covered, on every path. */
#include <primesieve.h>

#include "arith/candidates.h"
#include "common/wide.h"
#include "gpu/tuning.h"
#include "trial/harness.h"
#include "trial/trial.h"

static void run(const struct task_context *context, struct task_item item, struct report *report)
{
	ck_ok(test_run_task(&trial_task, context, &item, 1, 1000, report));
}

START_TEST(the_self_test_passes)
{
	const struct task_context context = context_of(_i);

	ck_ok(trial_task.self_test(&context));
}
END_TEST

START_TEST(a_real_factor_is_found_at_every_level)
{
	const struct task_context context = context_of(_i);

	for (unsigned bits = 1; bits <= CANDIDATE_BITS_MAX; bits++) {
		uint64_t p;
		u128 q;

		if (!factor_of_level(bits, &p, &q)) {
			ck_assert_uint_lt(bits, 8);
			continue;
		}

		const struct task_item item = item_around(p, q, test_random_below(3000), test_random_below(3000));

		ck_assert_uint_eq(u128_bit_length(q), bits);
		ck_assert_uint_ge(check_against_gmp(&context, &item, 1), 1);
	}
}
END_TEST

START_TEST(random_jobs_agree_with_gmp)
{
	const struct task_context context = context_of(_i);
	size_t factors = 0;

	for (unsigned round = 0; round < test_rounds(6); round++) {
		struct task_item items[57];
		size_t count = 0;

		for (unsigned bits = 7; bits <= 63; bits++) {
			const uint64_t p = random_prime(bits);
			const u128 k = 1 + test_random_below(UINT64_C(1) << (round % 2 ? test_random_below(60) : 2));

			items[count] = (struct task_item){
				.exponent = p,
				.k_begin = k,
				.k_end = MIN(k + 1 + test_random_below(1 << test_random_below(17)), k_ceiling(p)),
				.stop_at_factor = test_random_below(2),
			};
			count += items[count].k_begin < items[count].k_end;
		}
		factors += check_against_gmp(&context, items, count);
	}
	ck_assert_uint_gt(factors, 5);
}
END_TEST

/* Small exponents have many factors, and products of them. 16223 divides M8111 and is a prime of the sieve. */
START_TEST(a_sweep_of_small_exponents_agrees_with_gmp)
{
	const struct task_context context = context_of(_i);
	size_t count;
	uint64_t *primes = primesieve_generate_primes(11, 100000, &count, UINT64_PRIMES);
	struct task_item *items = xcalloc(count, sizeof(*items));

	for (size_t i = 0; i < count; i++) {
		items[i] = item_of_levels(primes[i], 1, 24);
		items[i].stop_at_factor = i % 2;
	}
	ck_assert_uint_gt(check_against_gmp(&context, items, count), 3000);
	free(items);
	primesieve_free(primes);
}
END_TEST

START_TEST(a_sieve_prime_does_not_strike_itself)
{
	const struct task_context context = context_of(_i);
	struct report report = { 0 };

	run(&context, item_of_levels(8111, 1, 37), &report);
	ck_assert(report_has_factor(&report, 8111, 16223));
	report_clear(&report);
}
END_TEST

/* Each length makes another wheel, and the factor falls on the first and the last k of the item. */
START_TEST(a_factor_is_found_at_either_end_and_not_beyond)
{
	const struct task_context context = context_of(_i);
	const uint64_t p = 601983997, lengths[] = { 0, 1, 31, 4620, 2000000, 6000000 };
	u128 q;

	ck_assert(u128_from_text("60136908979114760311", &q));
	for (size_t i = 0; i < 4 * ARRAY_LENGTH(lengths); i++) {
		const bool first = i % 2, inside = i / 2 % 2;
		struct task_item item = item_around(p, q, first ? 0 : lengths[i / 4], first ? lengths[i / 4] : 0);
		struct report report = { 0 };

		if (!inside) {
			item.k_begin += first ? 1 : -1;
			item.k_end += first ? 1 : -1;
		}
		run(&context, item, &report);
		ck_assert_uint_eq(report.factors.count, inside);
		ck_assert(report_has_factor(&report, p, q) == inside && covered_up_to(&report, &item) == item.k_end);
		report_clear(&report);
	}
}
END_TEST

/* 256999 = 233 * 1103 is within a sieve's reach. Neither prime of the other product is. */
START_TEST(a_product_of_factors_is_split_or_left_alike_everywhere)
{
	const struct task_context context = context_of(_i);
	struct report report = { 0 };

	run(&context, item_of_levels(29, 17, 18), &report);
	ck_assert_uint_eq(report.factors.count, 0);
	run(&context, item_around(71, (u128)48544121 * 212885833, 100, 100), &report);
	ck_assert_uint_eq(report.factors.count, 2);
	ck_assert(report_has_factor(&report, 71, 48544121) && report_has_factor(&report, 71, 212885833));
	report_clear(&report);
}
END_TEST

/* M67 = 193707721 * 761838257287, with many launches between the two. */
START_TEST(work_in_flight_past_a_factor_is_not_claimed)
{
	const struct task_context context = context_of(_i);
	struct task_item item = item_of_levels(67, 1, 60);
	struct report report = { 0 };

	item.stop_at_factor = true;
	run(&context, item, &report);
	ck_assert_uint_eq(report.factors.count, 1);
	ck_assert(report_has_factor(&report, 67, 193707721));
	ck_assert(covered_up_to(&report, &item) == first_k_from_bits(67, 28));
	report_clear(&report);
}
END_TEST

START_TEST(the_limits_change_no_answer)
{
	const struct limits limits = {
		.streams = 1 + 2 * _i, .kernel_ms = 1, .duty_percent = 90, .memory_percent = 50
	};
	const struct task_context context = context_with_limits(PATH_FP64, limits);
	const struct task_item items[] = { item_of_levels(59, 1, 30), item_of_levels(67, 1, 30) };

	ck_assert_uint_eq(check_against_gmp(&context, items, ARRAY_LENGTH(items)), 2);
}
END_TEST

START_TEST(the_choice_of_back_end_is_measured_once)
{
	struct task_context context = context_of(PATH_FP64);
	const struct task_item item = item_of_levels(140000041, 60, 61);
	double ratio = 0;
	void *task;

	context.backend = BACKEND_AUTO;
	ck_ok(trial_task.start(&context, &item, 1, &task));
	trial_task.free(task);
	ck_assert(tuning_get(context.gpu, "trial.fp64_over_integer", &ratio) && ratio > 0);
	for (int fp64 = 0; fp64 <= 1; fp64++) {
		struct report report = { 0 };

		tuning_set(context.gpu, "trial.fp64_over_integer", fp64 ? 2 : 0.1);
		run(&context, item_of_levels(8111, 1, 20), &report);
		ck_assert_int_eq(report.spans.items[0].backend, fp64 ? BACKEND_FP64 : BACKEND_INTEGER);
		report_clear(&report);
	}
}
END_TEST

START_TEST(a_device_without_fp64_runs_on_integers)
{
	struct device_info device = *gpu_device(test_gpu());
	struct task_context context = { .backend = BACKEND_AUTO };
	const struct task_item item = item_of_levels(8111, 1, 20);
	struct report report = { 0 };

	device.has_fp64 = false;
	ck_ok(gpu_open(&device, test_directory(), LIMITS_DEFAULT, &context.gpu));
	run(&context, item, &report);
	ck_assert_int_eq(report.spans.items[0].backend, BACKEND_INTEGER);
	context.backend = BACKEND_FP64;
	ck_assert_int_eq(test_run_task(&trial_task, &context, &item, 1, 1, &report), -ENOTSUP);
	report_clear(&report);
	gpu_close(context.gpu);
}
END_TEST

START_TEST(candidates_past_the_limit_are_refused)
{
	const struct task_context context = context_of(PATH_HOST);
	struct task_item item = item_of_levels(140000041, 127, 128);
	void *task;

	item.k_end++;
	ck_assert_int_eq(trial_task.start(&context, &item, 1, &task), -ERANGE);
	ck_assert_ptr_nonnull(strstr(failure_text(), "2^128"));
}
END_TEST

/* The figures that GIMPS credits. */
START_TEST(credit_is_that_of_gimps)
{
	const struct task_item level_70 = item_of_levels(50000000, 69, 70),
			       level_77 = item_of_levels(140000000, 76, 77);

	ck_assert_double_eq_tol(trial_ghz_days(level_70.exponent, level_70.k_begin, level_70.k_end), 2.39128, 1e-5);
	ck_assert_double_eq_tol(trial_ghz_days(level_77.exponent, level_77.k_begin, level_77.k_end), 109.316, 1e-3);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("trial factoring");
	TCase *tests = tcase_create("factors");

	tcase_add_loop_test(tests, the_self_test_passes, 0, PATH_COUNT);
	tcase_add_loop_test(tests, a_real_factor_is_found_at_every_level, 0, PATH_COUNT);
	tcase_add_loop_test(tests, random_jobs_agree_with_gmp, 0, PATH_COUNT);
	tcase_add_loop_test(tests, a_sweep_of_small_exponents_agrees_with_gmp, 0, PATH_COUNT);
	tcase_add_loop_test(tests, a_sieve_prime_does_not_strike_itself, 0, PATH_COUNT);
	tcase_add_loop_test(tests, a_factor_is_found_at_either_end_and_not_beyond, 0, PATH_COUNT);
	tcase_add_loop_test(tests, a_product_of_factors_is_split_or_left_alike_everywhere, 0, PATH_COUNT);
	tcase_add_loop_test(tests, work_in_flight_past_a_factor_is_not_claimed, 0, PATH_COUNT);
	tcase_add_loop_test(tests, the_limits_change_no_answer, 0, 2);
	tcase_add_test(tests, the_choice_of_back_end_is_measured_once);
	tcase_add_test(tests, a_device_without_fp64_runs_on_integers);
	tcase_add_test(tests, candidates_past_the_limit_are_refused);
	tcase_add_test(tests, credit_is_that_of_gimps);
	suite_add_tcase(suite, tests);
	return suite;
}
