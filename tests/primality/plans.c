/* The planners, alone and driving the real tasks on the host. */
#include <math.h>
#include <stdio.h>

#include "common/file.h"
#include "common/json.h"
#include "plan/explain.h"
#include "plan/odds.h"
#include "plan/squaring.h"
#include "plan/summary.h"
#include "plan/trial.h"
#include "primality/harness.h"

enum {
	WAVEFRONT = 140000041,
};

static struct plan plan_of(const char *text, const struct speeds *speeds)
{
	static struct job job;
	static uint64_t id;

	job_clear(&job);
	ck_ok(job_parse(text, false, &job));
	return (struct plan){ &job, ++id, speeds };
}

/* Runs the job's next task, if it has one, and appends its name to the trail. */
static bool take_step(const struct plan *plan, struct facts *facts, char *trail)
{
	const struct task_context context = host_context();
	struct report report = { 0 };
	struct step step;

	if (!plan_next(plan, facts, &step))
		return false;
	ck_assert_uint_lt(strlen(trail), 100);
	sprintf(trail + strlen(trail), "%s%s", *trail ? " " : "", step.stage->task->name);
	ck_ok(test_run_task(step.stage->task, &context, &step.item, 1, 10, &report));
	VECTOR_FOREACH(span, &report.spans)
		k_ranges_add(&facts->covered, (struct k_range){ span->k_begin, span->k_end });
	VECTOR_FOREACH(note, &report.outcomes)
		json_object_set_new(note->value, "job", json_integer(plan->job_id));
	apply_report(facts, step.slot, &report);
	step_clear(&step);
	return true;
}

/* Runs a job to its end, and asserts which tasks that took, unless NULL is expected. Lends the result lines. */
static json_t *run_job(const char *text, struct facts *facts, const char *expected)
{
	static json_t *lines;
	const struct plan plan = plan_of(text, NULL);
	char trail[128] = "";

	while (take_step(&plan, facts, trail))
		;
	if (expected)
		ck_assert_msg(strcmp(trail, expected) == 0, "'%s' ran '%s', not '%s'", text, trail, expected);
	json_decref(lines);
	return lines = plan_results(&plan, facts);
}

static void assert_line(const json_t *lines, size_t count, const char *last)
{
	ck_assert_uint_eq(json_array_size(lines), count);
	assert_members(json_array_get(lines, count - 1), last);
}

START_TEST(stored_work_is_not_repeated)
{
	struct facts facts = { 2213 };

	run_job("prp 2213", &facts, "prp");
	assert_line(run_job("prp 2213", &facts, ""), 1, "{'exponent': 2213, 'status': 'C', 'run': null, 'job': null}");
	assert_line(run_job("prp 2213 again", &facts, "prp"), 1, "{'status': 'C', 'disputed': null}");
	assert_line(run_job("prp 2213 iterations=100", &facts, "prp"), 1, "{'iteration': 100, 'status': null}");
	run_job("prp 2213 iterations=100", &facts, "");
	assert_members(json_object_get(json_array_get(run_job("prp 2213 proof=4", &facts, "prp proof"), 0), "proof"),
		       "{'power': 4}");
	run_job("prp 2213 proof=4", &facts, "");
	run_job("ll 2213 shift=5", &facts, "ll");
	assert_line(run_job("ll 2213", &facts, ""), 1, "{'shift-count': 5}");
	assert_line(run_job("ll 2213 shift=6", &facts, "ll"), 1, "{'shift-count': 6}");
	run_job("search 2213", &facts, "");
	facts_clear(&facts);
}
END_TEST

START_TEST(side_runs_leave_an_unfinished_test_alone)
{
	struct facts facts = { 10007 };

	bench.stride = 1000;
	ck_ok(run_steps(prp_stage.task, host_context(), &facts, "{}", 9));

	json_t *before = json_deep_copy(facts.states);

	run_job("prp 10007 iterations=3000", &facts, "prp");
	run_job("prp 10007 again", &facts, "prp");
	ck_assert(json_equal(before, facts.states));
	ck_assert_uint_eq(count_files("residues"), 1);
	json_decref(before);
	facts_clear(&facts);
}
END_TEST

START_TEST(search_calls_nothing_prime_without_lucas_lehmer)
{
	static const char *const last_lines[] = {
		"{'exponent': 2, 'worktype': 'LL', 'status': 'P'}",
		"{'exponent': 3, 'worktype': 'LL', 'status': 'P'}",
		"{'exponent': 9689, 'worktype': 'LL', 'status': 'P'}",
		"{'exponent': 11, 'worktype': 'TF', 'factors': ['23']}",
		"{'exponent': 1277, 'worktype': 'PRP-3', 'status': 'C'}",
	};
	json_t *expected = parse_json(last_lines[_i]);
	struct facts facts = { json_count_at(expected, "exponent") };
	const json_t *lines = run_job("search 2..10000", &facts, NULL);

	assert_line(lines, json_array_size(lines), last_lines[_i]);
	json_decref(expected);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_known_factor_settles_a_search)
{
	struct facts facts = { 218453 };

	run_job("ll 218453 iterations=20", &facts, "ll");
	assert_line(run_job("search 218453", &facts, ""), 1, "{'status': 'F', 'factors': ['1310719']}");
	facts_clear(&facts);
}
END_TEST

START_TEST(a_wrong_composite_does_not_bury_a_probable_prime)
{
	struct facts facts = { 2203 };

	run_job("prp 2203", &facts, "prp");
	facts_add_outcome(&facts, parse_json("{'worktype': 'LL', 'status': 'C', 'res64': '0123456789ABCDEF'}"));

	ck_assert_str_eq(summary_verdict(&facts), "disputed");

	const json_t *lines = run_job("search 2203", &facts, "prp ll ll"), *line;
	size_t index;

	ck_assert_str_eq(summary_verdict(&facts), "prime");
	assert_line(lines, 5, "{'worktype': 'LL', 'status': 'P', 'confirmed': true}");
	assert_members(json_array_get(lines, 1), "{'status': 'C', 'confirmed': null}");
	json_array_foreach(lines, index, line)
		assert_members(line, "{'disputed': true}");
	facts_clear(&facts);
}
END_TEST

START_TEST(a_double_check_that_differs_is_run_once_more)
{
	struct facts facts = { 2213 };

	facts_add_outcome(&facts, parse_json("{'worktype': 'LL', 'status': 'C', 'res64': '0123456789ABCDEF'}"));
	assert_line(run_job("DoubleCheck=N/A,2213,60,1", &facts, "ll ll"), 2, "{'disputed': true, 'confirmed': true}");
	assert_line(run_job("ll 2213", &facts, ""), 3, "{'disputed': true}");
	ck_assert_str_eq(summary_verdict(&facts), "composite");
	facts_add_outcome(&facts, parse_json("{'worktype': 'PRP-3', 'status': 'P', 'res64': '0000000000000001'}"));
	ck_assert_str_eq(summary_verdict(&facts), "disputed");
	run_job("prp 2213", &facts, "prp prp");
	ck_assert_str_eq(summary_verdict(&facts), "composite");
	facts_clear(&facts);
}
END_TEST

START_TEST(inherited_runs_alone_do_not_overrule_a_prime)
{
	struct facts facts = { 2203 };

	run_job("ll 2203", &facts, "ll");
	for (int run = 0; run < 2; run++)
		facts_add_outcome(&facts, parse_json("{'worktype': 'LL', 'status': 'C', 'res64': '0123456789ABCDEF',"
						     " 'inherited-iterations': 1000}"));
	ck_assert_uint_eq(json_array_size(facts.outcomes), 3);
	ck_assert_str_eq(summary_verdict(&facts), "disputed");
	facts_clear(&facts);
}
END_TEST

START_TEST(cofactors_follow_the_known_factors)
{
	struct facts facts = { 29 }, other = { 1063 };

	assert_line(run_job("prp 29 cofactor", &facts, "prp"), 1, "{'residue-type': 1}");
	run_job("factor 29 bits=1..8", &facts, NULL);
	assert_line(run_job("prp 29 cofactor", &facts, "prp"), 1, "{'status': 'C', 'known-factors': ['233']}");
	run_job("factor 29 bits=1..12 all", &facts, NULL);
	assert_line(run_job("prp 29 cofactor", &facts, "prp"), 1,
		    "{'status': 'P', 'known-factors': ['233', '1103'], 'disputed': null}");
	assert_line(run_job("PRP=N/A,1,2,1063,-1,99,0,3,5,\"1485761479\"", &other, "prp"), 1,
		    "{'status': 'P', 'residue-type': 5, 'res64': 'E60E3BC81A3768F9'}");
	facts_clear(&facts);
	facts_clear(&other);
}
END_TEST

START_TEST(pm1_is_answered_extended_and_repeated)
{
	struct facts facts = { 10007 };

	assert_line(run_job("pm1 10007 b1=10", &facts, "pm1"), 1, "{'factors': ['240169'], 'b2': null}");
	assert_line(run_job("pm1 10007 b1=40 b2=300", &facts, "pm1"), 1,
		    "{'factors': ['60282169', '136255313'], 'known-factors': ['240169']}");
	assert_line(run_job("pm1 10007 b1=5", &facts, ""), 1, "{'factors': ['240169'], 'b1': 10}");
	assert_line(run_job("pm1 10007 b1=40 b2=300 again", &facts, "pm1"), 1,
		    "{'factors': ['240169', '60282169', '136255313']}");
	assert_line(run_job("Pminus1=N/A,1,2,10007,-1,50,400,\"60282169\"", &facts, "pm1"), 1,
		    "{'factors': ['240169', '136255313']}");
	ck_assert_uint_eq(json_object_size(facts.states), 1);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_line_that_asks_for_pm1_gets_it_first)
{
	struct facts lucky = { 10007 }, unlucky = { 1277 };

	assert_line(run_job("PRP=N/A,1,2,10007,-1,10,1", &lucky, "pm1"), 1, "{'worktype': 'P-1', 'status': 'F'}");
	assert_line(run_job("Test=N/A,1277,10,0", &unlucky, "pm1 ll"), 2, "{'worktype': 'LL'}");
	ck_assert_ptr_null(unlucky.states);
	facts_clear(&lucky);
	facts_clear(&unlucky);
}
END_TEST

START_TEST(a_certificate_is_made_once_for_its_assignment)
{
	const char *const line = "Cert=0123456789ABCDEF0123456789ABCDEF,1,2,10007,-1,1000";
	char *path = xasprintf("%s/M10007.cert", test_directory()), three[1251] = { 3 };
	struct facts facts = { 10007 };

	ck_ok(file_replace(path, &(struct iovec){ three, sizeof(three) }, 1));
	run_job(line, &facts, "cert cert");
	assert_line(run_job(line, &facts, ""), 1,
		    "{'sha3-hash': '0ac6ea32c1baaa95a09045d9f48a07d06fcc7eb04d6ef21794e6a879860c450e',"
		    " 'aid': '0123456789ABCDEF0123456789ABCDEF'}");
	free(path);
	facts_clear(&facts);
}
END_TEST

START_TEST(dickman_function_has_its_known_values)
{
	ck_assert_double_eq(dickman_rho(0.5), 1);
	ck_assert_double_eq_tol(dickman_rho(2) / (1 - M_LN2), 1, 1e-3);
	ck_assert_double_eq_tol(dickman_rho(3) / 4.8608388e-2, 1, 1e-3);
	ck_assert_double_eq_tol(dickman_rho(5) / 3.5472470e-4, 1, 1e-3);
	ck_assert_double_eq_tol(dickman_rho(10) / 2.7701718e-11, 1, 1e-2);
}
END_TEST

/* Of the factors from 2^50 to 2^51 of an exponent near 2^19, whose k have 30 to 31 bits. */
START_TEST(the_odds_of_pm1_match_a_count_of_smooth_numbers)
{
	char *count = ask_pari("print(sum(k = 1500000000, 1500019999, my(f = factor(k)[, 1], n = #f);"
			       " f[n] <= 60000 && (n == 1 || f[n - 1] <= 2000)))");
	const double all = trial_chance(524287, 50, 51, (struct pm1_bounds){ 0 });
	const double missed = trial_chance(524287, 50, 51, (struct pm1_bounds){ 2000, 60000 });

	ck_assert_double_eq_tol(all, 1 / 51.0, 1e-9);
	ck_assert_double_eq_tol((1 - missed / all) / (strtod(count, NULL) / 20000), 1, 0.2);
	free(count);
}
END_TEST

/* The plan of a search on a card that is so much faster than GMP. */
static json_t *plan_on_card(double trial_speedup, double squaring_speedup)
{
	struct speeds *speeds = speeds_open(test_directory(), "card", BACKEND_AUTO, 0);
	const struct plan plan = plan_of("search 140000041", speeds);
	struct facts facts = { WAVEFRONT };

	speeds_observe(speeds, &trial_stage, WAVEFRONT, 60 * trial_speedup, 60);
	speeds_observe(speeds, &prp_stage, WAVEFRONT, 60 * squaring_speedup, 60);

	json_t *explained = plan_explain(&plan, "card", &facts),
	       *steps = json_incref(json_object_get(explained, "steps"));

	json_decref(explained);
	speeds_close(speeds);
	facts_clear(&facts);
	return steps;
}

START_TEST(the_plan_follows_the_speeds)
{
	static const char *const order[] = { "factor", "pm1", "factor", "prp", "proof", "ll" };
	json_t *steps = plan_on_card(30000, 8000), *deeper = plan_on_card(30000, 500);

	ck_assert_uint_eq(json_array_size(steps), ARRAY_LENGTH(order));
	for (size_t i = 0; i < ARRAY_LENGTH(order); i++)
		ck_assert_str_eq(text_of(json_array_get(steps, i), "stage"), order[i]);
	for (size_t i = 0; i < 3; i++)
		ck_assert_double_gt(json_real_at(json_array_get(steps, i), "factor-chance") *
					    json_real_at(json_array_get(steps, 3), "seconds"),
				    json_real_at(json_array_get(steps, i), "seconds"));
	ck_assert_double_eq_tol(json_real_at(json_array_get(steps, 1), "factor-chance"), 0.045, 0.02);
	ck_assert_str_gt(text_of(json_array_get(deeper, 0), "what"), text_of(json_array_get(steps, 0), "what"));
	json_decref(steps);
	json_decref(deeper);
}
END_TEST

START_TEST(a_lower_speed_must_last_to_be_believed)
{
	struct speeds *speeds = speeds_open(test_directory(), "another card", BACKEND_AUTO, 0);
	const struct plan plan = plan_of("search 140000041", speeds);

	speeds_observe(speeds, &prp_stage, WAVEFRONT, 6000, 1);
	speeds_observe(speeds, &prp_stage, WAVEFRONT, 20, 2);
	ck_assert_double_eq(speeds_speedup(speeds, &prp_stage, WAVEFRONT), 6000);
	speeds_observe(speeds, &prp_stage, WAVEFRONT, 1, 10);
	ck_assert_double_eq(speeds_speedup(speeds, &prp_stage, WAVEFRONT), 0.1);
	ck_assert_double_eq(factor_worth_seconds(&plan, WAVEFRONT),
			    prp_stage.host_seconds(&(struct task_item){ .exponent = WAVEFRONT }));
	speeds_close(speeds);
}
END_TEST

START_TEST(the_last_jacobi_check_can_be_left_to_the_host)
{
	struct facts facts = { 2203 };
	const struct plan plan = plan_of("ll 2203", NULL);
	char trail[128] = "";

	ck_assert_ptr_null(run_to_end(ll_stage.task, host_context(), &facts, "{'hand-over': true}"));
	bench.operations = 0;
	ck_assert(take_step(&plan, &facts, trail));
	ck_assert_str_eq(trail, "ll-check");
	ck_assert_uint_eq(bench.operations, 0);
	assert_members(last_outcome(&facts), "{'status': 'P'}");
	facts_clear(&facts);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("plans");
	TCase *jobs = tcase_create("jobs"), *odds = tcase_create("odds");

	tcase_add_test(jobs, stored_work_is_not_repeated);
	tcase_add_test(jobs, side_runs_leave_an_unfinished_test_alone);
	tcase_add_loop_test(jobs, search_calls_nothing_prime_without_lucas_lehmer, 0, 5);
	tcase_add_test(jobs, a_known_factor_settles_a_search);
	tcase_add_test(jobs, a_wrong_composite_does_not_bury_a_probable_prime);
	tcase_add_test(jobs, a_double_check_that_differs_is_run_once_more);
	tcase_add_test(jobs, inherited_runs_alone_do_not_overrule_a_prime);
	tcase_add_test(jobs, cofactors_follow_the_known_factors);
	tcase_add_test(jobs, pm1_is_answered_extended_and_repeated);
	tcase_add_test(jobs, a_line_that_asks_for_pm1_gets_it_first);
	tcase_add_test(jobs, a_certificate_is_made_once_for_its_assignment);
	tcase_add_test(jobs, the_last_jacobi_check_can_be_left_to_the_host);
	tcase_add_test(odds, dickman_function_has_its_known_values);
	tcase_add_test(odds, the_odds_of_pm1_match_a_count_of_smooth_numbers);
	tcase_add_test(odds, the_plan_follows_the_speeds);
	tcase_add_test(odds, a_lower_speed_must_last_to_be_believed);
	suite_add_tcase(suite, jobs);
	suite_add_tcase(suite, odds);
	return suite;
}
