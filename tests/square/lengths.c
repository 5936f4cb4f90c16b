/* Every length that the test device uses, at the greatest exponent that it takes. Prints a line for each.
 *
 * TEST_LENGTHS=LEAST..GREATEST bounds the lengths; a CPU stops at 2^16 by default.
 * TEST_SHARD=I/N takes every Nth length from the Ith on, so that N processes can share the builds.
 * TEST_BLOCK=N makes the Gerbicz check one of N blocks of N squarings. */
#include <stdio.h>

#include "square/oracle.h"
#include "square/selftest.h"

#define ROUND_OFF_MARGIN 0.37 /* over the squarings here; the limit is ROUND_OFF_LIMIT */

static unsigned long block_length = 45; /* also the number of blocks */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap fixes this name */
typeof(engine_selftest) __wrap_engine_selftest;

/* It would take twice as long as the stricter checks here. */
int __wrap_engine_selftest(struct engine *engine, struct engine_layout layout)
{
	(void)engine, (void)layout;
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum { X, PRODUCT, BEFORE, REGISTERS };

/* Sets value to the square of its square, by the definition; a division would take too long. */
static void square_twice(mpz_t value, uint64_t p)
{
	mpz_t high;

	mpz_init(high);
	for (int i = 0; i < 2; i++) {
		mpz_mul(value, value, value);
		while (mpz_sizeinbase(value, 2) > p) {
			mpz_tdiv_q_2exp(high, value, p);
			mpz_tdiv_r_2exp(value, value, p);
			mpz_add(value, value, high);
		}
	}
	mpz_clear(high);
}

/* With d the product of x after each block, the next d is x_0 * d^(2^block_length). */
static void assert_gerbicz_check(struct machine *machine, uint64_t p, const mpz_t start)
{
	mpz_t product;

	mpz_init(product);
	ck_ok(machine_copy(machine, PRODUCT, X));
	for (unsigned block = 0; block < block_length; block++) {
		ck_ok(machine_square(machine, X, (uint32_t[]){ block_length }));
		if (block + 1 == block_length)
			ck_ok(machine_copy(machine, BEFORE, PRODUCT));
		ck_ok(machine_multiply(machine, PRODUCT, X));
	}
	ck_ok(machine_square(machine, BEFORE, (uint32_t[]){ block_length }));
	ck_ok(machine_load(machine, X, 0, start));
	ck_ok(machine_multiply(machine, BEFORE, X));
	ck_ok(machine_store(machine, PRODUCT, 0, product));
	ck_assert_int_ne(mpz_sgn(product), 0);
	assert_lane(machine, BEFORE, 0, p, product);
	mpz_clear(product);
}

static void check_length(const struct plan *plan, uint64_t p)
{
	struct machine *machine;
	mpz_t value;

	mpz_init(value);
	mpz_urandomb(value, test_random(), p);
	ck_ok(machine_open(test_gpu(), plan->backend, &p, 1, REGISTERS, &machine));
	ck_assert_uint_eq(machine_info(machine).length, plan->words);
	ck_ok(machine_load(machine, X, 0, value));
	ck_ok(machine_square(machine, X, (uint32_t[]){ 2 }));
	square_twice(value, p);
	assert_lane(machine, X, 0, p, value);
	assert_gerbicz_check(machine, p, value);

	const double round_off = machine_info(machine).round_off;

	printf("%s, %u words, p = %lu: round-off %.3f\n", backend_name(plan->backend), plan->words, p, round_off);
	fflush(stdout);
	ck_assert_double_le(round_off, ROUND_OFF_MARGIN);
	machine_close(machine);
	mpz_clear(value);
}

/* Reads numbers with some punctuation between them, if the variable is set. */
static void read_numbers(const char *name, unsigned long *numbers, int count)
{
	char *text = getenv(name);

	for (int i = 0; text && i < count; i++)
		numbers[i] = strtoul(text + strspn(text, "./"), &text, 10);
}

START_TEST(each_length_is_right_at_its_greatest_exponent)
{
	const struct device_info *device = gpu_device(test_gpu());
	unsigned long range[2] = { 0, device->is_cpu ? 1 << 16 : UINT32_MAX }, shard[2] = { 0, 1 }, count = 0;
	uint64_t p = length_least_exponent(length_after(0));
	struct plan plan;

	read_numbers("TEST_LENGTHS", range, 2);
	read_numbers("TEST_SHARD", shard, 2);
	read_numbers("TEST_BLOCK", &block_length, 1);
	for (; p <= MACHINE_MAX_EXPONENT && (_i == BACKEND_INTEGER || device->has_fp64); p++) {
		ck_ok(plan_choose(device, _i, &p, 1, 0, &plan));
		p = MIN(length_greatest_exponent(_i, plan.words), MACHINE_MAX_EXPONENT);
		forced_plan = plan;
		if (plan.words >= range[0] && plan.words <= range[1] && count++ % shard[1] == shard[0])
			check_length(&plan, p);
		forced_plan.words = 0;
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("square/lengths");

	for (enum backend backend = BACKEND_FP64; backend <= BACKEND_INTEGER; backend++) {
		TCase *tests = tcase_create(backend_name(backend));

		tcase_add_loop_test(tests, each_length_is_right_at_its_greatest_exponent, backend, backend + 1);
		tcase_set_timeout(tests, 7200);
		suite_add_tcase(suite, tests);
	}
	return suite;
}
