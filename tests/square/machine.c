/* The register machine through its public interface, with the plans that the test device gets. */
#include "gpu/tuning.h"
#include "square/choice.h"
#include "square/oracle.h"

static const enum backend backends[] = { BACKEND_GMP, BACKEND_FP64, BACKEND_INTEGER };

static struct machine *open_one(enum backend backend, uint64_t p)
{
	struct machine *machine;

	ck_ok(machine_open(test_gpu(), backend, &p, 1, 1, &machine));
	return machine;
}

START_TEST(gmp_agrees_with_division_from_p_2_up)
{
	for (uint64_t p = 2; p < 200; p++)
		check_against_oracle(NULL, BACKEND_GMP, &p, 1, test_rounds(20));
}
END_TEST

/* 5632 is a multiple of every length near it, which puts all its weights at 1. */
START_TEST(lanes_agree_with_division)
{
	const uint64_t exponents[] = { 5501, 5632, 6000, 7919, 9941, 10007, 11001 };

	ck_assert_uint_eq(machine_lanes(test_gpu(), backends[_i], exponents, ARRAY_LENGTH(exponents)),
			  ARRAY_LENGTH(exponents));
	check_against_oracle(test_gpu(), backends[_i], exponents, ARRAY_LENGTH(exponents), test_rounds(200));
}
END_TEST

/* On a CPU device these are worth a thread each. */
START_TEST(lanes_of_gmp_agree_with_division)
{
	const uint64_t exponents[] = { 110503, 132049, 200003 };

	check_against_oracle(test_gpu(), BACKEND_GMP, exponents, ARRAY_LENGTH(exponents), test_rounds(50));
}
END_TEST

/* Each goes to the host and back on its own. */
START_TEST(large_lanes_agree_with_division)
{
	const uint64_t exponents[] = { 600011, 640007, 660001 };

	check_against_oracle(test_gpu(), BACKEND_FP64, exponents, ARRAY_LENGTH(exponents), test_rounds(10));
}
END_TEST

START_TEST(published_residues_match)
{
	const uint64_t exponents[] = { 9941, 10007 };
	const uint64_t prp[] = { 0xF58B351FC459D867, 0x00DAA82ABF1895CF }, ll[] = { 0, 0x2CC5456D685892E3 };
	const uint32_t thousand[] = { 1000, 1000 }, whole[] = { 9941 - 2, 10007 - 2 };
	uint64_t shifts[] = { 0, 0 };
	struct machine *machine;
	mpz_t value;

	mpz_init(value);
	ck_ok(machine_open(test_gpu(), backends[_i], exponents, 2, 2, &machine));
	ck_ok(machine_add_constant(machine, 0, 3));
	ck_ok(machine_add_constant(machine, 1, 4));
	ck_ok(machine_square(machine, 0, thousand));
	ck_ok(machine_square_minus_two(machine, 1, whole, shifts));
	for (size_t lane = 0; lane < 2; lane++) {
		ck_ok(machine_store(machine, 0, lane, value));
		ck_assert_uint_eq(mpz_get_ui(value), prp[lane]);
		ck_ok(machine_store(machine, 1, lane, value));
		ck_assert_uint_eq(mpz_get_ui(value), ll[lane]);
	}
	machine_close(machine);
	mpz_clear(value);
}
END_TEST

/* Every word has only its top bit set, so all the products in a sum have one sign. */
static void set_worst_case(mpz_t value, uint64_t p, uint32_t words)
{
	mpz_set_ui(value, 0);
	for (uint64_t j = 1; j <= words; j++)
		mpz_setbit(value, DIVIDE_UP(p * j, words) - 1);
}

START_TEST(too_large_a_product_is_reported_and_a_longer_transform_takes_it)
{
	const uint64_t p = length_greatest_exponent(backends[_i], 512);
	struct machine *machine = open_one(backends[_i], p);
	mpz_t value;

	ck_assert_uint_eq(machine_info(machine).length, 512);
	mpz_init(value);
	set_worst_case(value, p, 512);
	ck_ok(machine_load(machine, 0, 0, value));
	ck_ok(machine_square(machine, 0, (uint32_t[]){ 1 }));
	ck_assert_int_eq(machine_finish(machine), -ERANGE);

	ck_ok(machine_enlarge(machine));
	ck_assert_uint_gt(machine_info(machine).length, 512);
	ck_ok(machine_load(machine, 0, 0, value));
	ck_ok(machine_square(machine, 0, (uint32_t[]){ 1 }));
	mpz_mul(value, value, value);
	oracle_reduce(value, p);
	assert_lane(machine, 0, 0, p, value);
	machine_close(machine);
	mpz_clear(value);
}
END_TEST

START_TEST(a_small_machine_that_can_grow_no_more_moves_to_gmp)
{
	struct machine *machine = open_one(BACKEND_FP64, 1009);

	ck_assert_int_eq(machine_info(machine).backend, BACKEND_FP64);
	ck_ok(machine_enlarge(machine));
	ck_assert_int_eq(machine_info(machine).backend, BACKEND_GMP);
	machine_close(machine);
}
END_TEST

START_TEST(the_modulus_is_stored_as_zero)
{
	struct machine *machine = open_one(backends[_i], 10007);
	mpz_t value;

	mpz_init_set_si(value, -1);
	ck_ok(machine_load(machine, 0, 0, value));
	ck_ok(machine_add_constant(machine, 0, 1));
	mpz_set_ui(value, 0);
	assert_lane(machine, 0, 0, 10007, value);
	machine_close(machine);
	mpz_clear(value);
}
END_TEST

START_TEST(miscompiled_kernels_are_refused)
{
	const uint64_t p = 10007;
	struct machine *machine;

	forced_options = "-w -DQUARTER=0x3fd0000100000000ul";
	ck_assert_int_eq(machine_open(test_gpu(), BACKEND_FP64, &p, 1, 1, &machine), -EBADMSG);
	ck_assert_ptr_nonnull(strstr(failure_text(), "self-test"));
}
END_TEST

START_TEST(a_length_outside_its_bounds_is_refused)
{
	const uint64_t exponents[] = { length_least_exponent(128) - 1,
				       length_greatest_exponent(BACKEND_FP64, 128) + 1 };
	struct machine *machine;

	forced_plan = plan_of(BACKEND_FP64, (unsigned[]){ 2, 2, 2 }, 1, (unsigned[]){ 2, 2, 2 }, (struct crew){ 0 });
	ck_assert_int_eq(machine_open(test_gpu(), BACKEND_FP64, &exponents[1], 1, 1, &machine), -EDOM);
	machine = open_one(BACKEND_FP64, exponents[0]);
	ck_assert_int_eq(machine_info(machine).backend, BACKEND_GMP);
	machine_close(machine);
}
END_TEST

START_TEST(requests_that_cannot_be_met_are_refused)
{
	const uint64_t exponents[] = { 1, MACHINE_MAX_EXPONENT + 1, 10007 };
	struct limits no_memory = LIMITS_DEFAULT;
	struct machine *machine;

	ck_assert_int_eq(machine_open(NULL, BACKEND_AUTO, &exponents[0], 1, 1, &machine), -EDOM);
	ck_assert_int_eq(machine_open(NULL, BACKEND_AUTO, &exponents[1], 1, 1, &machine), -EDOM);
	no_memory.memory_percent = 0;

	struct gpu *gpu = test_gpu_with_limits(no_memory);

	/* More often than there are streams: a failure gives its own back. */
	for (int i = 0; i <= STREAMS_MAX; i++)
		ck_assert_int_eq(machine_open(gpu, BACKEND_FP64, &exponents[2], 1, 1, &machine), -ENOMEM);
	gpu_close(gpu);
}
END_TEST

START_TEST(a_card_is_measured_once_and_short_work_stays_on_gmp)
{
	/* The test device stands in for a card. */
	struct device_info card = *gpu_device(test_gpu());
	const uint64_t exponents[] = { 10007, 100003 };
	const struct engine_layout small = { exponents, 1 }, large = { exponents + 1, 1 };
	enum backend chosen;
	struct gpu *gpu;

	card.is_cpu = false;
	ck_ok(gpu_open(&card, test_directory(), LIMITS_DEFAULT, &gpu));
	ck_ok(backend_choose(gpu, BACKEND_AUTO, small, &chosen));
	ck_assert_int_eq(chosen, BACKEND_GMP);
	ck_ok(backend_choose(gpu, BACKEND_AUTO, large, &chosen));
	ck_assert(chosen == BACKEND_FP64 || chosen == BACKEND_INTEGER);

	const enum backend measured = chosen;

	gpu_close(gpu);
	forced_options = "-no-such-option";
	ck_ok(gpu_open(&card, test_directory(), LIMITS_DEFAULT, &gpu));
	ck_ok(backend_choose(gpu, BACKEND_AUTO, large, &chosen));
	ck_assert_int_eq(chosen, measured);
	gpu_close(gpu);

	card.has_fp64 = false;
	ck_ok(gpu_open(&card, test_directory(), LIMITS_DEFAULT, &gpu));
	ck_ok(backend_choose(gpu, BACKEND_AUTO, large, &chosen));
	ck_assert_int_eq(chosen, BACKEND_INTEGER);
	gpu_close(gpu);
}
END_TEST

/* The card has no memory to speak of, so a machine that finds its transform fails right after. */
START_TEST(a_card_with_little_local_memory_reaches_the_largest_exponent)
{
	struct device_info card = *gpu_device(test_gpu());
	const uint64_t p = MACHINE_MAX_EXPONENT;
	struct machine *machine;
	struct gpu *gpu;

	card.is_cpu = false;
	card.local_bytes = 32 << 10;
	card.memory_bytes = 1 << 20;
	ck_ok(gpu_open(&card, test_directory(), LIMITS_DEFAULT, &gpu));
	tuning_set(gpu, "square.fp64_over_integer", 2);
	ck_assert_int_eq(machine_open(gpu, BACKEND_FP64, &p, 1, 1, &machine), -ENOTSUP);
	ck_assert_int_eq(machine_open(gpu, BACKEND_AUTO, &p, 1, 1, &machine), -ENOMEM);
	gpu_close(gpu);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("square/machine");
	TCase *tests = tcase_create("machine");

	tcase_add_test(tests, gmp_agrees_with_division_from_p_2_up);
	tcase_add_loop_test(tests, lanes_agree_with_division, 0, ARRAY_LENGTH(backends));
	tcase_add_test(tests, lanes_of_gmp_agree_with_division);
	tcase_add_test(tests, large_lanes_agree_with_division);
	tcase_add_loop_test(tests, published_residues_match, 0, ARRAY_LENGTH(backends));
	tcase_add_loop_test(tests, too_large_a_product_is_reported_and_a_longer_transform_takes_it, 1,
			    ARRAY_LENGTH(backends));
	tcase_add_loop_test(tests, the_modulus_is_stored_as_zero, 0, ARRAY_LENGTH(backends));
	tcase_add_test(tests, a_small_machine_that_can_grow_no_more_moves_to_gmp);
	tcase_add_test(tests, miscompiled_kernels_are_refused);
	tcase_add_test(tests, a_length_outside_its_bounds_is_refused);
	tcase_add_test(tests, requests_that_cannot_be_met_are_refused);
	tcase_add_test(tests, a_card_is_measured_once_and_short_work_stays_on_gmp);
	tcase_add_test(tests, a_card_with_little_local_memory_reaches_the_largest_exponent);
	suite_add_tcase(suite, tests);
	return suite;
}
