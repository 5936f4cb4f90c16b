/* A little of everything, small enough for a simulator: tests/trial/oclgrind.sh runs it. */
#include "trial/harness.h"
#include "trial/trial.h"

/* The simulator's local memory is small here, so a short item already has primes of all three kinds. */
START_TEST(every_variant_and_the_whole_sieve_run)
{
	struct device_info device = *gpu_device(test_gpu());
	struct task_context context = { .backend = BACKEND_FP64 };
	const struct task_item item = item_around(4723608013, 284125021981951, 3000, 57000);

	device.is_cpu = _i;
	device.max_group_size = 32;
	device.local_bytes = 1024 + 64;
	device.int_lanes = 2;
	ck_ok(gpu_open(&device, test_directory(), LIMITS_DEFAULT, &context.gpu));
	ck_ok(trial_task.self_test(&context));
	ck_assert_uint_eq(check_against_gmp(&context, &item, 1), 1);
	gpu_close(context.gpu);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("trial factoring");
	TCase *tests = tcase_create("simulated");

	tcase_add_loop_test(tests, every_variant_and_the_whole_sieve_run, 0, 2);
	suite_add_tcase(suite, tests);
	return suite;
}
