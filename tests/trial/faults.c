/* A device that fails or lies gets nothing claimed. This program's own OpenCL calls stand in front of the loader's. */
#include <dlfcn.h>

#include "trial/harness.h"
#include "trial/launch.h"
#include "trial/trial.h"

enum fault {
	LAUNCH_FAILS,
	READ_FAILS,
	LAUNCH_IS_LOST,
	RESIDUE_IS_WRONG,
	SIEVE_IS_WRONG,
	CANDIDATE_IS_SKIPPED,
	HIT_IS_FALSE,
	HITS_ARE_LOST,
	NO_FAULT,
};

enum {
	PROBE_BYTES_MIN = 4096 /* no other read here is as long */
};

static enum fault fault = NO_FAULT;

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
			      const size_t *global_work_offset, const size_t *global_work_size,
			      const size_t *local_work_size, cl_uint num_events_in_wait_list,
			      const cl_event *event_wait_list, cl_event *event)
{
	typeof(&clEnqueueNDRangeKernel) real = dlsym(RTLD_NEXT, __func__);

	if (fault == LAUNCH_FAILS || fault == LAUNCH_IS_LOST)
		return fault == LAUNCH_FAILS ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
	return real(command_queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size,
		    num_events_in_wait_list, event_wait_list, event);
}

static void corrupt(void *data, size_t size, size_t offset)
{
	struct sample *samples = data;
	const bool is_probe = size >= PROBE_BYTES_MIN, is_count = size == sizeof(uint32_t);

	if (is_probe && fault == RESIDUE_IS_WRONG)
		samples[3].digits[1] ^= 4;
	if (is_probe && fault == SIEVE_IS_WRONG)
		((uint8_t *)data)[size - 32768] ^= 1; /* within the block of either shape */
	if (is_probe && fault == CANDIDATE_IS_SKIPPED)
		samples[0].tested--;
	if (is_count && (fault == HIT_IS_FALSE || fault == HITS_ARE_LOST))
		*(uint32_t *)data = fault == HIT_IS_FALSE;
	if (offset > 0 && fault == HIT_IS_FALSE)
		*(struct hit *)data = (struct hit){ 0, 5 };
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read, size_t offset,
			   size_t size, void *ptr, cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
			   cl_event *event)
{
	typeof(&clEnqueueReadBuffer) real = dlsym(RTLD_NEXT, __func__);
	const cl_int status = real(command_queue, buffer, blocking_read, offset, size, ptr, num_events_in_wait_list,
				   event_wait_list, event);

	corrupt(ptr, size, offset);
	return fault == READ_FAILS ? CL_OUT_OF_RESOURCES : status;
}

static int work_and_report(void *task, struct report *report)
{
	int rc = 0;

	for (int steps = 0; steps < 3 && rc >= 0; steps++)
		rc = trial_task.step(task);
	return rc < 0 ? rc : trial_task.checkpoint(task, report);
}

START_TEST(nothing_is_claimed_past_the_last_good_checkpoint)
{
	const struct task_context context = context_of(PATH_FP64);
	const struct task_item item = item_of_levels(140000041, 72, 73);
	struct report report = { 0 };
	void *task;

	ck_ok(trial_task.start(&context, &item, 1, &task));
	ck_ok(work_and_report(task, &report));

	const u128 good = covered_up_to(&report, &item);

	ck_assert(good > item.k_begin);
	fault = _i;
	ck_assert_int_eq(work_and_report(task, &report), -EIO);
	ck_assert(covered_up_to(&report, &item) == good && report.factors.count == 0);
	trial_task.free(task);
	report_clear(&report);
}
END_TEST

START_TEST(a_kernel_that_finds_nothing_gets_no_work)
{
	const struct task_context context = context_of(PATH_FP64);
	const struct task_item item = item_of_levels(140000041, 72, 73);
	void *task;

	fault = HITS_ARE_LOST;
	ck_assert_int_eq(trial_task.start(&context, &item, 1, &task), -EIO);
	ck_assert_ptr_nonnull(strstr(failure_text(), "self-test"));
	ck_assert_int_eq(trial_task.start(&context, &item, 1, &task), -EIO);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("trial factoring");
	TCase *tests = tcase_create("faults");

	tcase_add_loop_test(tests, nothing_is_claimed_past_the_last_good_checkpoint, 0, HITS_ARE_LOST);
	tcase_add_test(tests, a_kernel_that_finds_nothing_gets_no_work);
	suite_add_tcase(suite, tests);
	return suite;
}
