/* The program cache, the buffer pool and the stream pool, on the default device. */
#include "gpu/buffer.h"
#include "gpu/program.h"
#include "gpu/stream.h"
#include "support/fixture.h"

static const char *const no_files[] = { NULL };
static const struct program_recipe adder = {
	no_files, "-DSTEP=3", "kernel void add(global uint *x, uint n) { x[get_global_id(0)] += STEP * n; }"
};

START_TEST(slices_run_in_order_and_set_the_pace)
{
	struct gpu *gpu = test_gpu();
	struct pace pace = { 1e-3 };
	struct program *program;
	struct stream *stream;
	cl_kernel kernel;
	cl_mem buffer;
	cl_uint sums[64];

	ck_ok(program_lease(gpu, adder, &program));
	ck_ok(program_kernel(program, "add", &kernel));
	ck_ok(stream_lease(gpu, &stream));
	ck_ok(buffer_lease(gpu, sizeof(sums), &buffer));
	ck_ok(stream_zero(stream, buffer, 0, sizeof(sums)));
	for (cl_uint n = 1; n <= 10; n++) {
		ck_ok(stream_launch(stream, kernel, 4, 16, ARGUMENT(buffer), ARGUMENT(n)));
		ck_ok(stream_submit(stream, &pace, 1));
	}
	ck_ok(stream_read(stream, buffer, 0, sizeof(sums), sums));
	for (size_t i = 0; i < ARRAY_LENGTH(sums); i++)
		ck_assert_uint_eq(sums[i], 165);
	ck_assert(pace.units_per_second > 1e-3);
}
END_TEST

START_TEST(a_program_is_built_once)
{
	struct program *first, *second;

	ck_ok(program_lease(test_gpu(), adder, &first));
	program_return(first);
	ck_ok(program_lease(test_gpu(), adder, &second));
	ck_assert_ptr_eq(first, second);
}
END_TEST

START_TEST(a_failed_build_shows_its_log)
{
	const struct program_recipe broken = { no_files, "", "kernel void k(void) { no_such_name = 1; }" };
	struct program *program;

	ck_assert_int_eq(program_lease(test_gpu(), broken, &program), -ENOEXEC);
	ck_assert_ptr_nonnull(strstr(failure_text(), "no_such_name"));
}
END_TEST

START_TEST(leases_stop_at_the_limits)
{
	struct gpu *gpu = test_gpu_with_limits((struct limits){ 1, 50, 100, 1 });
	const uint64_t room = buffer_room(gpu);
	struct stream *stream, *second;
	cl_mem buffer, other;

	ck_assert_uint_eq(room, gpu_device(gpu)->memory_bytes / 100);
	ck_ok(buffer_lease(gpu, room, &buffer));
	ck_assert_int_eq(buffer_lease(gpu, 4, &other), -ENOMEM);
	buffer_return(gpu, buffer);
	ck_ok(buffer_lease(gpu, room, &other));
	ck_assert_ptr_eq(other, buffer);

	ck_ok(stream_lease(gpu, &stream));
	ck_assert_int_eq(stream_lease(gpu, &second), -EBUSY);
	stream_return(stream);
	ck_ok(stream_lease(gpu, &second));
	stream_return(second);
	gpu_close(gpu);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("gpu");
	TCase *pools = tcase_create("pools");

	tcase_add_test(pools, slices_run_in_order_and_set_the_pace);
	tcase_add_test(pools, a_program_is_built_once);
	tcase_add_test(pools, a_failed_build_shows_its_log);
	tcase_add_test(pools, leases_stop_at_the_limits);
	suite_add_tcase(suite, pools);
	return suite;
}
