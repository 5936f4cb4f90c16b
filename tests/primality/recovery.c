/* PRP and Lucas-Lehmer end right after faults of the device and of the disk. */
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "primality/checkpoint.h"
#include "primality/harness.h"
#include "primality/ll.h"
#include "primality/prp.h"

enum {
	PRIME = 2203,
	COMPOSITE = 10007,
};

static const struct {
	const struct task_kind *kind;
	const char *expected; /* of COMPOSITE */
} tests[] = {
	{ &prp_task, "{'status': 'C', 'res64': '81FDA3E5F3D030EF'}" },
	{ &ll_task, "{'status': 'C', 'res64': '2CC5456D685892E3'}" },
};

static uint64_t errors_of(const json_t *outcome, const char *error)
{
	return json_count_at(json_object_get(outcome, "errors"), error);
}

static uint64_t operations_of_sound_run(const struct task_kind *kind, uint64_t p)
{
	struct facts facts = { p };

	bench.operations = 0;
	run_to_end(kind, host_context(), &facts, "{}");
	facts_clear(&facts);
	return bench.operations;
}

static json_t *run_with_fault(const struct task_kind *kind, struct facts *facts, enum fault fault, uint64_t at)
{
	bench = (struct bench){ bench.stride, fault, at };

	json_t *outcome = run_to_end(kind, host_context(), facts, "{}");

	ck_assert_uint_eq(bench.faults, 1);
	return outcome;
}

/* At random, and then at each of the last operations: the final squarings and the check itself. */
START_TEST(prp_catches_every_flipped_bit)
{
	const uint64_t operations = operations_of_sound_run(&prp_task, PRIME), rounds = test_rounds(100);

	for (uint64_t i = 0; i < rounds + 200; i++) {
		const uint64_t at = i < rounds ? test_random_below(operations) : operations - 1 - (i - rounds);
		struct facts facts = { PRIME };

		assert_members(run_with_fault(&prp_task, &facts, FAULT_FLIP, at),
			       "{'status': 'P', 'errors': {'gerbicz': 1}, 'error-code': '00100000'}");
		facts_clear(&facts);
	}
}
END_TEST

START_TEST(prp_survives_a_flip_in_any_register)
{
	const uint64_t operations = operations_of_sound_run(&prp_task, 521);

	for (uint64_t i = 0; i < 4 * operations; i++) {
		struct facts facts = { 521 };

		assert_members(run_with_fault(&prp_task, &facts, FAULT_FLIP_ANY, i / 4), "{'status': 'P'}");
		facts_clear(&facts);
	}
}
END_TEST

START_TEST(an_error_in_one_lane_is_its_alone)
{
	const struct task_item items[] = { { .exponent = 1279 }, { .exponent = 2203 }, { .exponent = 2281 } };
	const struct task_context context = host_context();
	struct report report = { 0 };

	bench = (struct bench){ 100, FAULT_FLIP, 1000 };
	ck_ok(test_run_task(&prp_task, &context, items, ARRAY_LENGTH(items), 1000, &report));
	ck_assert_uint_eq(report.outcomes.count, ARRAY_LENGTH(items));
	VECTOR_FOREACH(note, &report.outcomes) {
		assert_members(note->value, "{'status': 'P'}");
		ck_assert_uint_eq(errors_of(note->value, "gerbicz"), note->exponent == 2281);
	}
	report_clear(&report);
}
END_TEST

/* A wiped buffer gives 0, -2, 2, 2 ... in Lucas-Lehmer, and passes the equation of Gerbicz. */
START_TEST(a_wiped_register_is_an_error)
{
	const uint64_t operations = operations_of_sound_run(tests[_i].kind, COMPOSITE);
	const uint64_t moments[] = { 0, operations / 2, operations - 3, operations - 2, operations - 1 };

	for (size_t i = 0; i < ARRAY_LENGTH(moments); i++) {
		struct facts facts = { COMPOSITE };
		const json_t *outcome = run_with_fault(tests[_i].kind, &facts, FAULT_ZERO, moments[i]);

		assert_members(outcome, tests[_i].expected);
		ck_assert_str_ne(text_of(outcome, "error-code"), "00000000");
		facts_clear(&facts);
	}
}
END_TEST

START_TEST(a_wiped_register_is_never_saved)
{
	struct facts facts = { COMPOSITE };

	bench = (struct bench){ 1000, FAULT_ZERO, 1500 };
	ck_ok(run_steps(tests[_i].kind, host_context(), &facts, "{}", 3));
	ck_assert_uint_eq(bench.faults, 1);
	ck_assert_uint_eq(count_files("residues"), 0);
	facts_clear(&facts);
}
END_TEST

/* Whatever it catches it mends, from the last value that passed. */
START_TEST(the_jacobi_check_catches_about_half)
{
	unsigned caught = 0;

	for (int i = 0; i < 100; i++) {
		struct facts facts = { PRIME };
		const json_t *outcome =
			run_with_fault(&ll_task, &facts, FAULT_FLIP, 20 + test_random_below(PRIME - 30));

		caught += errors_of(outcome, "Jacobi");
		assert_members(outcome, errors_of(outcome, "Jacobi") ? "{'status': 'P', 'error-code': '00000010'}"
								     : "{'status': 'C'}");
		facts_clear(&facts);
	}
	ck_assert_uint_gt(caught, 25);
}
END_TEST

START_TEST(ll_goes_back_no_further_than_the_last_value_that_passed)
{
	for (bool caught = false; !caught;) {
		struct facts facts = { COMPOSITE };

		bench = (struct bench){ 1000 };
		while (json_count_at(json_object_get(json_object_get(facts.states, "ll"), COPY_ANCHOR), "iteration") ==
		       0) {
			facts_clear(&facts);
			ck_ok(run_steps(&ll_task, host_context(), &facts, "{}", 6));
			ck_ok(run_steps(&ll_task, host_context(), &facts, "{}", 4));
		}

		const json_t *outcome = run_with_fault(&ll_task, &facts, FAULT_FLIP, 100);

		caught = errors_of(outcome, "Jacobi") > 0;
		if (caught)
			assert_members(outcome, tests[1].expected);
		ck_assert_uint_lt(bench.operations, 2000 + 5010);
		facts_clear(&facts);
	}
}
END_TEST

START_TEST(round_off_leads_to_a_larger_size)
{
	struct facts facts = { COMPOSITE };
	const json_t *outcome = run_with_fault(tests[_i].kind, &facts, FAULT_ROUND_OFF, 7000);

	assert_members(outcome, tests[_i].expected);
	assert_members(outcome, "{'error-code': '00000100'}");
	ck_assert_uint_eq(bench.enlargements, 1);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_device_that_keeps_failing_gives_no_result)
{
	struct facts facts = { PRIME };

	bench = (struct bench){ 0, FAULT_ZERO, 100, 500 };
	ck_assert_int_eq(run_steps(tests[_i].kind, host_context(), &facts, "{}", UINT_MAX), -EIO);
	ck_assert_ptr_null(facts.outcomes);
	ck_assert_uint_gt(bench.enlargements, 0);
}
END_TEST

static void save_twice(const struct task_kind *kind, struct facts *facts)
{
	bench.stride = 1000;
	ck_ok(run_steps(kind, host_context(), facts, "{}", 5));
	ck_ok(run_steps(kind, host_context(), facts, "{}", 4));
	bench.operations = 0;
}

START_TEST(a_damaged_file_gives_way_to_the_one_before)
{
	const struct task_kind *kind = tests[_i % 2].kind;
	struct facts facts = { COMPOSITE };

	save_twice(kind, &facts);

	char *latest = copy_path(&facts, kind->name, COPY_LATEST);

	if (_i / 2 == 0)
		flip_bit_in_file(latest, test_random_below(COMPOSITE / 8));
	else
		ck_assert_int_eq(_i / 2 == 1 ? truncate(latest, 1000) : unlink(latest), 0);
	assert_members(run_to_end(kind, host_context(), &facts, "{}"), tests[_i % 2].expected);
	ck_assert_uint_gt(bench.operations, 5000);
	ck_assert_uint_lt(bench.operations, 7000);
	free(latest);
	facts_clear(&facts);
}
END_TEST

START_TEST(files_that_changed_places_are_damaged)
{
	struct facts facts = { COMPOSITE };

	save_twice(&prp_task, &facts);

	char *latest = copy_path(&facts, "prp", COPY_LATEST), *previous = copy_path(&facts, "prp", COPY_PREVIOUS);

	ck_assert_int_eq(rename(previous, latest), 0);
	assert_members(run_to_end(&prp_task, host_context(), &facts, "{}"), tests[0].expected);
	ck_assert_uint_gt(bench.operations, COMPOSITE);
	free(latest);
	free(previous);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_short_write_keeps_the_old_checkpoint)
{
	struct facts facts = { COMPOSITE };
	struct rlimit limit;

	save_twice(tests[_i].kind, &facts);

	const size_t files = count_files("residues");

	signal(SIGXFSZ, SIG_IGN);
	ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, limit.rlim_max });

	const struct task_item item = { .exponent = COMPOSITE,
					.state = json_object_get(facts.states, tests[_i].kind->name) };
	const struct task_context context = host_context();
	struct report report = { 0 };
	const int rc = test_run_task(tests[_i].kind, &context, &item, 1, 2, &report);

	setrlimit(RLIMIT_FSIZE, &limit);
	ck_assert_int_eq(rc, -EFBIG);
	ck_assert_uint_eq(report.states.count, 0);
	ck_assert_uint_eq(count_files("residues"), files);
	bench.operations = 0;
	assert_members(run_to_end(tests[_i].kind, host_context(), &facts, "{}"), tests[_i].expected);
	ck_assert_uint_lt(bench.operations, 4000);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_run_moves_from_back_end_to_back_end)
{
	const struct task_context contexts[] = { device_context(BACKEND_FP64), host_context(),
						 device_context(BACKEND_INTEGER) };
	const char *const options = "{'iterations': 300}";
	struct facts moved = { 216091 }, stayed = { 216091 };

	bench.stride = 40;
	for (size_t i = 0; !moved.outcomes; i++)
		ck_ok(run_steps(tests[_i].kind, contexts[i % ARRAY_LENGTH(contexts)], &moved, options, 2 + i / 4));
	ck_assert_str_eq(text_of(last_outcome(&moved), "res64"),
			 text_of(run_to_end(tests[_i].kind, host_context(), &stayed, options), "res64"));
	facts_clear(&moved);
	facts_clear(&stayed);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("recovery");
	TCase *device = tcase_create("device"), *disk = tcase_create("disk");

	tcase_add_test(device, prp_catches_every_flipped_bit);
	tcase_add_test(device, prp_survives_a_flip_in_any_register);
	tcase_add_test(device, an_error_in_one_lane_is_its_alone);
	tcase_add_loop_test(device, a_wiped_register_is_an_error, 0, ARRAY_LENGTH(tests));
	tcase_add_loop_test(device, a_wiped_register_is_never_saved, 0, ARRAY_LENGTH(tests));
	tcase_add_test(device, the_jacobi_check_catches_about_half);
	tcase_add_test(device, ll_goes_back_no_further_than_the_last_value_that_passed);
	tcase_add_loop_test(device, round_off_leads_to_a_larger_size, 0, ARRAY_LENGTH(tests));
	tcase_add_loop_test(device, a_device_that_keeps_failing_gives_no_result, 0, ARRAY_LENGTH(tests));
	tcase_add_loop_test(disk, a_damaged_file_gives_way_to_the_one_before, 0, 3 * ARRAY_LENGTH(tests));
	tcase_add_test(disk, files_that_changed_places_are_damaged);
	tcase_add_loop_test(disk, a_short_write_keeps_the_old_checkpoint, 0, ARRAY_LENGTH(tests));
	tcase_add_loop_test(disk, a_run_moves_from_back_end_to_back_end, 0, ARRAY_LENGTH(tests));
	suite_add_tcase(suite, device);
	suite_add_tcase(suite, disk);
	return suite;
}
