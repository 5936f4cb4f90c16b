/* Planning trial factoring, its result lines, and batches of tests. */
#include <math.h>
#include <zlib.h>

#include "common/json.h"
#include "plan/result.h"
#include "plan/trial.h"
#include "schedule/assignment.h"
#include "support/fixture.h"
#include "worker/worker.h"

static void add_factor(struct facts *facts, const char *digits)
{
	mpz_t value;

	mpz_init_set_str(value, digits, 10);
	facts_add_factor(facts, value, false);
	mpz_clear(value);
}

/* Does every step, and returns how many k that took. */
static uint64_t settle(const char *text, struct facts *facts, json_t **ret_lines)
{
	struct job job;
	struct step step;
	uint64_t tried = 0;

	ck_ok(job_parse(text, false, &job));

	const struct plan plan = { &job, 1 };

	while (plan_next(&plan, facts, &step)) {
		const struct k_range range = { step.item.k_begin, step.item.k_end };

		tried += (uint64_t)(range.end - range.begin);
		k_ranges_add(&facts->covered, range);
		if (job_has(&job, OPTION_AGAIN))
			facts_cover_again(facts, plan.job_id, range);
	}
	if (ret_lines)
		*ret_lines = plan_results(&plan, facts);
	job_clear(&job);
	return tried;
}

START_TEST(only_what_is_missing_is_done)
{
	struct facts facts = { .exponent = 10007 };
	bool done[400] = { 0 };

	for (unsigned round = 0; round < 40; round++) {
		const unsigned low = 1 + test_random_below(350), high = low + test_random_below(30);
		char *text = xasprintf("factor 10007 k=%u..%u", low, high);
		uint64_t missing = 0;

		for (unsigned k = low; k <= high; k++) {
			missing += !done[k];
			done[k] = true;
		}
		ck_assert_uint_eq(settle(text, &facts, NULL), missing);
		for (unsigned k = 0; k < ARRAY_LENGTH(done); k++)
			ck_assert(k_ranges_contain(&facts.covered, k) == done[k]);
		free(text);
	}
	ck_assert_uint_eq(settle("factor 10007 k=1..300 again", &facts, NULL), 300);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_job_ends_with_the_level_of_its_first_factor)
{
	struct facts facts = { .exponent = 29 };
	json_t *lines;

	add_factor(&facts, "1103");
	add_factor(&facts, "2089");
	settle("factor 29 bits=8..20", &facts, &lines);
	ck_assert_uint_eq(json_count_at(json_array_get(lines, 0), "bithi"), 11);
	ck_assert_uint_eq(json_array_size(json_object_get(json_array_get(lines, 0), "factors")), 1);
	ck_assert(!k_ranges_contain(&facts.covered, 36)); /* 2089 */
	json_decref(lines);
	settle("factor 29 bits=8..20 all", &facts, &lines);
	ck_assert_uint_eq(json_array_size(json_object_get(json_array_get(lines, 0), "factors")), 2);
	json_decref(lines);
	facts_clear(&facts);
}
END_TEST

/* A line may claim no candidate that was not tried, and together the lines tell all that were. */
START_TEST(stored_results_tell_exactly_the_coverage)
{
	for (unsigned round = 0; round < test_rounds(200); round++) {
		const uint64_t p = 10007, begin = 1 + test_random_below(round % 2 ? 600 : 3);
		const struct k_range range = { begin, begin + 1 + test_random_below(1000) };
		struct facts facts = { .exponent = p };
		const json_t *line;
		size_t index;

		k_ranges_add(&facts.covered, range);

		json_t *lines = results_of_facts(&facts);

		for (uint64_t k = 1; k < 2000; k++) {
			const uint64_t level = (uint64_t)ilogb((double)(2 * k * p + 1));
			unsigned claims = 0;

			json_array_foreach(lines, index, line)
				claims += (level >= json_count_at(line, "bitlo") &&
					   level < json_count_at(line, "bithi")) ||
					  (k >= strtoull(json_text_at(line, "klo"), NULL, 10) &&
					   k <= strtoull(json_text_at(line, "khi"), NULL, 10));
			if (claims != (k >= range.begin && k < range.end))
				ck_abort_msg("k = %ju is claimed %u times", k, claims);
		}
		json_decref(lines);
		facts_clear(&facts);
	}
}
END_TEST

START_TEST(lines_carry_the_checksum_and_the_assignment)
{
	struct facts facts = { .exponent = 48205429, .trial_time = 1798859045 };
	json_t *lines;

	add_factor(&facts, "2176310738837111");
	settle("Factor=0123456789ABCDEF0123456789ABCDEF,48205429,50,51", &facts, &lines);

	const json_t *line = json_array_get(lines, 0);
	char *signed_text = xasprintf("48205429;TF;2176310738837111;;50;51;1;;;perfectd;" PACKAGE_VERSION
				      ";;;Linux;%s;2027-01-02 03:04:05",
				      json_text_at(json_object_get(line, "os"), "architecture"));

	ck_assert_uint_eq(strtoul(json_text_at(json_object_get(line, "checksum"), "checksum"), NULL, 16),
			  crc32_z(0, (const Bytef *)signed_text, strlen(signed_text)));
	ck_assert_str_eq(json_text_at(line, "aid"), "0123456789ABCDEF0123456789ABCDEF");
	ck_assert_str_eq(json_text_at(line, "status"), "F");
	free(signed_text);
	json_decref(lines);
	facts_clear(&facts);
}
END_TEST

START_TEST(the_usual_depth_is_that_of_gimps)
{
	ck_assert_uint_eq(trial_usual_depth(55000000), 73);
	ck_assert_uint_eq(trial_usual_depth(140000041), 77);
	ck_assert_uint_eq(trial_usual_depth(332200007), 81);
	ck_assert_uint_eq(trial_usual_depth(900000011), 85);
}
END_TEST

START_TEST(checkpoints_spare_the_disk)
{
	const size_t two_residues = 2 * 332200007 / 8;

	ck_assert_double_le(86400 / checkpoint_interval(0, two_residues) * two_residues, 10.001e9);
	ck_assert_double_eq(checkpoint_interval(0, 100), 60);
	ck_assert_double_eq(checkpoint_interval(0.5, two_residues), 0.5);
}
END_TEST

/* How many of the job's exponents the first device is given. */
static size_t first_batch(const char *text, struct appetite appetite)
{
	struct speeds *speeds = speeds_open(test_directory(), "card", BACKEND_AUTO, 0);
	struct queued_job *job;
	struct gathering found;
	struct store *store;
	struct queue queue;
	job_list jobs = { 0 };

	appetite.speeds = speeds;
	appetite.state_dir = test_directory();
	ck_ok(job_parse(text, false, vector_push(&jobs)));
	ck_ok(store_open(test_directory(), &store));
	ck_ok(queue_open(&queue, store, true));
	ck_ok(queue_add(&queue, &jobs, FROM_RUN, &job));
	ck_ok(assignment_gather(queue.facts, job, &(struct claims){ 0 }, &appetite, &found));

	const size_t count = found.assignment->steps.count;

	assignment_free(found.assignment);
	queue_close(&queue);
	store_close(store);
	speeds_close(speeds);
	return count;
}

START_TEST(lanes_leave_work_for_every_card)
{
	const char *job = "prp 900001 900007 900019 900037 900061 900089 900091 900103";

	for (unsigned cards = 1; cards <= 8; cards *= 2)
		ck_assert_uint_eq(first_batch(job, (struct appetite){ .on_card = true, .devices = cards }), 8 / cards);
}
END_TEST

START_TEST(long_tests_share_a_task_only_if_they_share_a_machine)
{
	const struct appetite card = { .on_card = true, .devices = 1, .proof_disk_bytes = 20000000 };

	ck_assert_uint_eq(first_batch("prp 9000000..9001000", card), 8);
	ck_assert_uint_eq(first_batch("prp 9000000..9001000", (struct appetite){ .devices = 1 }), 1);
	ck_assert_uint_eq(first_batch("prp 9000011 10000019 20000003 proof=0", card), 2);
	ck_assert_uint_eq(first_batch("prp 30000000..30001000 proof=0", card), 1);
	ck_assert_uint_eq(first_batch("ll 9000000..9001000", card), 8);
	ck_assert_uint_eq(first_batch("ll 15000000..15001000", card), 5);
	ck_assert_uint_eq(first_batch("ll 30000000..30001000", card), 1);
	/* Each takes 2.25 MB of half the budget. */
	ck_assert_uint_eq(first_batch("prp 9000000..9001000 proof=1", card), 4);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("plan");
	TCase *cases = tcase_create("plan");

	tcase_add_test(cases, only_what_is_missing_is_done);
	tcase_add_test(cases, a_job_ends_with_the_level_of_its_first_factor);
	tcase_add_test(cases, stored_results_tell_exactly_the_coverage);
	tcase_add_test(cases, lines_carry_the_checksum_and_the_assignment);
	tcase_add_test(cases, the_usual_depth_is_that_of_gimps);
	tcase_add_test(cases, checkpoints_spare_the_disk);
	tcase_add_test(cases, lanes_leave_work_for_every_card);
	tcase_add_test(cases, long_tests_share_a_task_only_if_they_share_a_machine);
	suite_add_tcase(suite, cases);
	return suite;
}
