/* The kernels against GMP, and what the tasks do when a device errs. */
#include <dlfcn.h>
#include <inttypes.h>

#include "divisors/divisors.h"
#include "divisors/window.h"
#include "job/job.h"
#include "support/fixture.h"

enum { LISTING = 4 };

static bool reads_are_spoilt;

/* Stands in front of the library's function. */
cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read, size_t offset,
			   size_t size, void *ptr, cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
			   cl_event *event)
{
	typeof(clEnqueueReadBuffer) *real = dlsym(RTLD_NEXT, "clEnqueueReadBuffer");
	const cl_int status = real(command_queue, buffer, blocking_read, offset, size, ptr, num_events_in_wait_list,
				   event_wait_list, event);

	for (size_t i = 0; reads_are_spoilt && i < size; i += sizeof(uint64_t))
		((char *)ptr)[i] ^= 2;
	return status;
}

static int run_listing(const struct task_kind *kind, struct gpu *gpu, const char *text, struct report *report)
{
	const struct task_context context = { gpu, gpu ? BACKEND_AUTO : BACKEND_GMP, test_directory() };
	struct job job;

	ck_ok(job_parse(text, false, &job));

	const struct task_item item = { .exponent = LISTING,
					.k_begin = 1,
					.k_end = number_set_end(&job.numbers),
					.options = json_pack("{s:s}", "job", text) };
	const int rc = test_run_task(kind, &context, &item, 1, 3, report);

	json_decref(item.options);
	job_clear(&job);
	return rc;
}

static bool has_hit(const row_list *hits, uint64_t q, uint64_t p)
{
	VECTOR_FOREACH(hit, hits)
		if (hit->number == q && hit->value == p)
			return true;
	return false;
}

/* Takes a random q = 2kp + 1 of about that many bits until it is a factor. */
static struct row random_factor(unsigned bits)
{
	struct row factor = { 0 };
	mpz_t p, q, power;

	mpz_inits(p, q, power, NULL);
	while (factor.number == 0) {
		const uint64_t k = 1 + test_random_below(40);

		mpz_set_ui(p, ((UINT64_C(1) << (bits - 1)) + test_random_below(UINT64_C(1) << (bits - 2))) / (2 * k));
		mpz_nextprime(p, p);
		mpz_mul_ui(q, p, 2 * k);
		mpz_add_ui(q, q, 1);
		mpz_set_ui(power, 2);
		mpz_powm(power, power, p, q);
		if (mpz_cmp_ui(power, 1) == 0 && mpz_probab_prime_p(q, 24))
			factor = (struct row){ mpz_get_ui(q), mpz_get_ui(p) };
	}
	mpz_clears(p, q, power, NULL);
	return factor;
}

static bool window_holds(struct searcher *searcher, struct window window, struct row factor)
{
	row_list hits = { 0 };
	int rc = 0;

	for (searcher_begin(searcher, window); rc == 0;)
		ck_ok(rc = searcher_step(searcher, &hits));

	const bool holds = has_hit(&hits, factor.number, factor.value);

	vector_free(&hits);
	return holds;
}

static void check_edges(struct searcher *searcher, struct row factor, uint64_t width)
{
	const uint64_t q = factor.number, p = factor.value;

	ck_assert_msg(window_holds(searcher, (struct window){ q, q + width, p, 2 * p }, factor) &&
			      window_holds(searcher, (struct window){ q - width, q, p / 2, p }, factor) &&
			      window_holds(searcher, (struct window){ q, q, p, p }, factor),
		      "%" PRIu64 " of M%" PRIu64 " was missed", q, p);
	ck_assert(!window_holds(searcher, (struct window){ q + 1, q + width, p, p }, factor));
	ck_assert(!window_holds(searcher, (struct window){ q - width, q - 1, p, p }, factor));
	ck_assert(!window_holds(searcher, (struct window){ q - width, q + width, p + 1, 2 * p }, factor));
}

START_TEST(factors_on_the_edges_of_a_window_are_found)
{
	/* Published factors with a large k, which are reached along the lines of p. */
	const struct row known[] = { { 3203431780337, 59 }, { 761838257287, 67 },     { 9361973132609, 73 },
				     { 1113491139767, 79 }, { 7432339208719, 101 },   { 341117531003194129, 101 },
				     { 2550183799, 103 },   { 1066818132868207, 113 } };
	struct searcher *searcher;

	ck_ok(searcher_open(test_gpu(), &searcher));
	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		check_edges(searcher, known[i], 1 + test_random_below(1 << 22));
	for (unsigned bits = 24; bits <= 64; bits += 4)
		check_edges(searcher, random_factor(bits), 1 + test_random_below(1 << 20));
	searcher_close(searcher);
}
END_TEST

START_TEST(several_windows_give_what_the_host_finds)
{
	const char *job = "divisors 2..3M 4M..10G q=2000000..19000000";
	struct report host = { 0 }, device = { 0 };

	ck_ok(run_listing(&divisors_task, NULL, job, &host));
	ck_ok(run_listing(&divisors_task, test_gpu(), job, &device));
	ck_assert_uint_gt(host.factors.count, 10000);
	ck_assert_uint_eq(device.factors.count, host.factors.count);
	for (size_t i = 0; i < host.factors.count; i++)
		if (mpz_cmp(device.factors.items[i].value, host.factors.items[i].value) != 0)
			ck_abort_msg("factor %zu differs", i);
	report_clear(&host);
	report_clear(&device);
}
END_TEST

START_TEST(a_device_that_errs_covers_nothing)
{
	const struct task_kind *kind = _i == 0 ? &divisors_task : &order_task;
	const char *job = _i == 0 ? "divisors 2..10G q=2^36..2^36+1000000" : "order 2^36..2^36+100000";
	const struct task_context context = { test_gpu(), BACKEND_AUTO, test_directory() };
	struct report report = { 0 };

	reads_are_spoilt = true;
	ck_assert_int_eq(kind->self_test(&context), -EIO);
	reads_are_spoilt = false;
	ck_ok(kind->self_test(&context));
	reads_are_spoilt = true;
	ck_assert_int_eq(run_listing(kind, test_gpu(), job, &report), -EIO);
	ck_assert_uint_eq(report.spans.count + report.factors.count, 0);
}
END_TEST

/* A false order, put where the costly ones are kept, shows that it is read from there. */
START_TEST(a_kept_order_serves_other_jobs_unless_they_say_again)
{
	const u128 number = ((u128)1 << 89) - 1;
	struct block block = { number / 2, number / 2 + 1 };
	struct report report = { 0 };

	*vector_push(&block.rows) = (struct row){ number, 178 };
	ck_ok(block_save(test_directory(), &block));
	ck_ok(run_listing(&order_task, NULL, _i == 0 ? "order 2^89-1 2^90-1" : "order 2^89-1 again", &report));
	ck_ok(block_load(test_directory(), LISTING, 1, &block));
	ck_assert(block.rows.items->value == (_i == 0 ? 178 : 89));
	vector_free(&block.rows);
	report_clear(&report);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("divisors on a device");
	TCase *tcase = tcase_create("all");

	tcase_set_timeout(tcase, 240);
	tcase_add_test(tcase, factors_on_the_edges_of_a_window_are_found);
	tcase_add_test(tcase, several_windows_give_what_the_host_finds);
	tcase_add_loop_test(tcase, a_device_that_errs_covers_nothing, 0, 2);
	tcase_add_loop_test(tcase, a_kept_order_serves_other_jobs_unless_they_say_again, 0, 2);
	suite_add_tcase(suite, tcase);
	return suite;
}
