/* The kernels in the forms that cards get, whatever the test device is: every radix, spare work items, teams, one
 * plane, the middle passes, the relay and the fused column pass. Each runs at the least and the greatest exponent of
 * its length. */
#include "gpu/buffer.h"
#include "gpu/stream.h"
#include "square/oracle.h"

static const struct form {
	enum backend backend;
	unsigned columns[3], middle, rows[3];
	struct crew crew;
	unsigned segments, racks, ahead;
	size_t lanes;
	struct relay relay;
} forms[] = {
	/* These two are small enough for Oclgrind. */
	{ BACKEND_FP64, { 2, 3, 2 }, 2, { 2, 2, 2 }, { 1, 2 }, .ahead = 1, .lanes = 2 },
	{ BACKEND_INTEGER, { 2, 2, 2 }, 1, { 3, 2, 2 }, .lanes = 1 },

	{ BACKEND_FP64,
	  { 3, 5, 4 },
	  3,
	  { 7, 2, 4 },
	  { 3 },
	  .segments = 4,
	  .racks = 5,
	  .ahead = 3,
	  .lanes = 2,
	  .relay = { 5, 16 } },
	{ BACKEND_INTEGER, { 4, 7, 2 }, 5, { 9, 2, 4 }, .segments = 1, .racks = 180, .lanes = 1 },
	/* Its tripled carries need two parcels. */
	{ BACKEND_FP64,
	  { 2, 15, 16 },
	  1,
	  { 8, 12, 4 },
	  { .teams = 2 },
	  .segments = 2,
	  .racks = 7,
	  .ahead = 20,
	  .lanes = 1 },
	{ BACKEND_FP64, { 2, 2, 2 }, 18, { 2, 2, 2 }, .lanes = 1 },
	/* More stamps in a band than work items in a group, and one band in all. */
	{ BACKEND_FP64, { 2, 2, 2 }, 7, { 2, 3, 2 }, .segments = 2, .racks = 3, .lanes = 1, .relay = { 4, 29 } },
};

enum { SMALL_FORMS = 2 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap fixes these names */
typeof(buffer_lease) __real_buffer_lease, __wrap_buffer_lease;

/* Buffers arrive full of rubbish. */
int __wrap_buffer_lease(struct gpu *gpu, size_t bytes, cl_mem *ret)
{
	void *rubbish = memset(xcalloc(1, bytes), 0xa5, bytes);
	struct stream *stream;

	ck_ok(__real_buffer_lease(gpu, bytes, ret));
	ck_ok(stream_lease(gpu, &stream));
	ck_ok(stream_write_now(stream, *ret, 0, bytes, rubbish));
	stream_return(stream);
	free(rubbish);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void check_form(const struct form *form, unsigned rounds)
{
	struct limits limits = LIMITS_DEFAULT;

	limits.kernel_ms = 1e-6; /* a slice for every squaring, as a large transform has at first */

	struct gpu *gpu = test_gpu_with_limits(limits);
	const struct device_info *device = gpu_device(gpu);

	forced_plan = plan_of(form->backend, form->columns, form->middle, form->rows, form->crew);
	forced_plan.ahead = form->ahead;
	/* PoCL also starts groups in order and keeps them running. */
	if (device->nvidia_capability || device->is_cpu) {
		forced_plan.segments = form->segments;
		forced_plan.racks = form->racks;
		forced_plan.relay = form->relay;
	}

	const uint64_t ends[] = { length_least_exponent(forced_plan.words) + 1,
				  length_greatest_exponent(form->backend, forced_plan.words) };

	for (size_t first = 0; first < ARRAY_LENGTH(ends); first += form->lanes)
		check_against_oracle(gpu, form->backend, ends + first, form->lanes, rounds);
	gpu_close(gpu);
}

START_TEST(small_forms_agree_with_division)
{
	check_form(&forms[_i], 0);
}
END_TEST

START_TEST(forms_agree_with_division)
{
	check_form(&forms[_i], test_rounds(10));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("square/kernels");
	TCase *small = tcase_create("small"), *large = tcase_create("large");

	tcase_add_loop_test(small, small_forms_agree_with_division, 0, SMALL_FORMS);
	tcase_add_loop_test(large, forms_agree_with_division, SMALL_FORMS, ARRAY_LENGTH(forms));
	suite_add_tcase(suite, small);
	suite_add_tcase(suite, large);
	return suite;
}
