/* Whole tests that take minutes on a CPU. */
#include "primality/harness.h"
#include "primality/ll.h"
#include "primality/prp.h"

START_TEST(whole_tests_of_larger_exponents)
{
	struct facts prime = { 86243 }, composite = { 110527 }, stuck = { 218453 };
	const struct task_context context = device_context(BACKEND_AUTO);

	assert_members(run_to_end(&prp_task, context, &prime, "{}"), "{'status': 'P'}");
	assert_members(run_to_end(&ll_task, context, &prime, "{}"), "{'status': 'P'}");
	assert_members(run_to_end(&prp_task, context, &composite, "{}"), "{'res64': 'E95075F756DD7BEB'}");
	assert_members(run_to_end(&ll_task, context, &stuck, "{}"), "{'status': 'C', 'error-code': '00000000'}");
}
END_TEST

/* The last hundred squarings of a whole test, and their check. */
START_TEST(a_flip_at_the_very_end_is_caught)
{
	struct facts sound = { 46601 }, flipped = { 46601 };
	const struct task_context context = device_context(BACKEND_FP64);

	bench.stride = 1000;

	const char *res64 = text_of(run_to_end(&prp_task, context, &sound, "{}"), "res64");

	bench = (struct bench){ 1000, FAULT_FLIP, bench.operations - 1 - test_random_below(200) };
	ck_assert_str_eq(text_of(run_to_end(&prp_task, context, &flipped, "{}"), "res64"), res64);
	assert_members(last_outcome(&flipped), "{'errors': {'gerbicz': 1}}");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("long runs");
	TCase *cases = tcase_create("long runs");

	tcase_set_timeout(cases, 1800);
	tcase_add_test(cases, whole_tests_of_larger_exponents);
	tcase_add_test(cases, a_flip_at_the_very_end_is_caught);
	suite_add_tcase(suite, cases);
	return suite;
}
