/* Lengths, bounds and shapes for devices that the test machine does not have. */
#include "square/oracle.h"

static const struct device_info devices[] = {
	{ .name = "large NVIDIA card",
	  .has_fp64 = true,
	  .nvidia_capability = 90,
	  .compute_units = 132,
	  .max_group_size = 1024,
	  .local_bytes = 48 << 10 },
	{ .name = "other card", .has_fp64 = true, .compute_units = 60, .max_group_size = 256, .local_bytes = 64 << 10 },
	{ .name = "least card", .compute_units = 24, .max_group_size = 256, .local_bytes = 32 << 10 },
	{ .name = "processor",
	  .has_fp64 = true,
	  .is_cpu = true,
	  .compute_units = 2,
	  .max_group_size = 4096,
	  .local_bytes = 1 << 20 },
};

static void assert_fits(const struct device_info *device, const struct plan *plan, uint64_t p)
{
	ck_assert_uint_ge(p, length_least_exponent(plan->words));
	ck_assert_uint_le(p, length_greatest_exponent(plan->backend, plan->words));
	ck_assert_uint_eq(2 * shape_length(&plan->columns) * plan->middle * shape_length(&plan->rows), plan->words);
	ck_assert_uint_le(MAX(plan->columns.threads, plan->rows.threads), device->max_group_size);
	ck_assert(device->nvidia_capability || (plan->segments == 0 && plan->relay.lag == 0));
	/* Else a group could wait for itself or a later one. */
	if (plan->segments)
		ck_assert(plan->racks > plan->segments ||
			  plan->racks == plan->words / 4 / shape_length(&plan->columns));
	if (plan->relay.lag) {
		ck_assert_uint_gt(plan->relay.lag, plan->relay.band * plan->middle);
		ck_assert_uint_eq(shape_length(&plan->columns) / 2 % plan->relay.band, 0);
	}
}

START_TEST(every_exponent_has_a_plan)
{
	const struct device_info *device = &devices[_i];
	struct plan plan;

	for (enum backend backend = device->has_fp64 ? BACKEND_FP64 : BACKEND_INTEGER; backend <= BACKEND_INTEGER;
	     backend++)
		for (uint64_t p = length_least_exponent(length_after(0)); p <= MACHINE_MAX_EXPONENT;) {
			ck_ok(plan_choose(device, backend, &p, 1, 0, &plan));
			assert_fits(device, &plan, p);
			p = length_greatest_exponent(backend, plan.words) + 1;
		}
	if (!device->has_fp64)
		ck_assert_int_eq(plan_choose(device, BACKEND_FP64, (uint64_t[]){ 1000003 }, 1, 0, &plan), -ENOTSUP);
}
END_TEST

START_TEST(lengths_are_close_where_tests_take_hours)
{
	for (uint32_t words = 1 << 18; words < 80 << 20; words = length_after(words))
		ck_assert_double_le((double)length_after(words) / words, 1.072);
}
END_TEST

START_TEST(large_sizes_cross_memory_twice)
{
	struct plan plan;

	for (uint64_t p = 60000000; p <= MACHINE_MAX_EXPONENT; p += 1000000) {
		ck_ok(plan_choose(&devices[0], BACKEND_FP64, &p, 1, 0, &plan));
		ck_assert_msg(plan.segments > 0 && (plan.middle == 1 || (p > 170000000 && plan.relay.lag > 0)),
			      "p = %lu", p);
	}
}
END_TEST

START_TEST(lanes_lie_within_the_bounds_of_their_length)
{
	const struct device_info *device = &devices[_i];
	uint64_t exponents[8] = { 0 };
	struct plan plan;

	for (uint64_t p = length_least_exponent(length_after(0)); machine_greatest_partner(p) > p; p += p / 100) {
		const size_t lanes = 2 + test_random_below(ARRAY_LENGTH(exponents) - 1);

		for (size_t lane = 0; lane < lanes; lane++)
			exponents[lane] = lane > 0 ? machine_greatest_partner(p) : p;
		for (enum backend backend = device->has_fp64 ? BACKEND_FP64 : BACKEND_INTEGER;
		     backend <= BACKEND_INTEGER; backend++) {
			ck_ok(plan_choose(device, backend, exponents, lanes, 0, &plan));
			assert_fits(device, &plan, exponents[0]);
			assert_fits(device, &plan, exponents[lanes - 1]);
		}
	}
	ck_assert_uint_gt(exponents[0], 25000000);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("square/plans");
	TCase *tests = tcase_create("plans");

	tcase_add_loop_test(tests, every_exponent_has_a_plan, 0, ARRAY_LENGTH(devices));
	tcase_add_test(tests, lengths_are_close_where_tests_take_hours);
	tcase_add_test(tests, large_sizes_cross_memory_twice);
	tcase_add_loop_test(tests, lanes_lie_within_the_bounds_of_their_length, 0, ARRAY_LENGTH(devices));
	suite_add_tcase(suite, tests);
	return suite;
}
