#include "square/choice.h"

#include <math.h>

#include "gpu/buffer.h"
#include "gpu/program.h"
#include "gpu/stream.h"
#include "square/field.h"
#include "square/host.h"
#include "square/plan.h"

enum {
	HOST_LANES = 64,
	HOST_GREATEST_SHARED = 20000,
	/* A lane this much below the largest wastes less on the longer transform than launches of its own would cost.
	 */
	GREATEST_SPREAD = 3000000,
	GREATEST_SHARED = 26000000, /* alone, an exponent up to this size leaves much of a large card idle */
	CPU_SHARED_BITS = 4000000,
};

#define BUILD_SECONDS 2.0 /* whole tests that GMP ends sooner do not repay building kernels */
/* Below this size a CPU device loses to GMP, through the cost of a launch. Measured with PoCL on an AMD EPYC. */
#define CPU_LEAST_FP64_EXPONENT 250000

#define RATE_SECONDS 0.01
#define RATE_TUNING "square.integer-time-over-fp64"

static uint64_t least_transform_exponent(void)
{
	return length_least_exponent(length_after(0));
}

uint64_t machine_greatest_partner(uint64_t p)
{
	uint32_t words = length_after(0), next;

	/* One length that p takes is left over, in case round-off calls for it. */
	while ((next = length_after(length_after(words))) && length_least_exponent(next) <= p)
		words = length_after(words);
	return MIN(MIN(p + MIN(p, GREATEST_SPREAD), GREATEST_SHARED), length_greatest_exponent(BACKEND_FP64, words));
}

unsigned host_cores(const struct gpu *gpu)
{
	return gpu && gpu_device(gpu)->is_cpu ? gpu_device(gpu)->compute_units : 1;
}

size_t machine_lanes(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t count)
{
	uint64_t greatest = HOST_GREATEST_SHARED, bits = UINT64_MAX;
	size_t most = HOST_LANES, lanes = 1;

	if (gpu && backend != BACKEND_GMP && exponents[0] < least_transform_exponent()) {
		greatest = least_transform_exponent() - 1;
	} else if (gpu && backend != BACKEND_GMP && (backend != BACKEND_AUTO || !gpu_device(gpu)->is_cpu)) {
		greatest = machine_greatest_partner(exponents[0]);
		bits = gpu_device(gpu)->is_cpu ? CPU_SHARED_BITS : MACHINE_SHARED_BITS;
		most = count;
	} else if (exponents[0] > HOST_GREATEST_SHARED) {
		greatest = MIN(2 * exponents[0], CPU_LEAST_FP64_EXPONENT - 1);
		most = host_cores(gpu);
	}
	while (lanes < MIN(count, most) && exponents[lanes] <= greatest && (lanes + 1) * exponents[lanes] <= bits)
		lanes++;
	return lanes;
}

/* Doubles the rounds until a launch is long enough to time. The first, short ones absorb the driver's start-up. */
static int time_rounds(struct stream *stream, cl_kernel kernel, size_t groups, size_t group_size, cl_mem results,
		       double *ret)
{
	for (uint32_t rounds = 1;; rounds *= 2) {
		const double began = monotonic_seconds();
		int rc = stream_launch(stream, kernel, groups, group_size, ARGUMENT(results), ARGUMENT(rounds));

		if (rc == 0)
			rc = stream_finish(stream);

		const double seconds = monotonic_seconds() - began;

		*ret = seconds / rounds;
		if (rc < 0 || (seconds >= RATE_SECONDS && rounds >= 16) || rounds > UINT32_MAX / 2)
			return rc;
	}
}

static int time_field(struct gpu *gpu, enum backend backend, double *ret)
{
	const struct field field = field_make(backend, length_after(0));
	const struct field_files own = field_files(&field, gpu_device(gpu)->is_cpu);
	const char *const files[] = { "square/common.cl", own.real, own.complex, "square/rate.cl", NULL };
	const size_t group_size = MIN(gpu_device(gpu)->max_group_size, 128),
		     groups = 32 * gpu_device(gpu)->compute_units;
	char *options = field_options(&field);
	struct program *program = NULL;
	struct stream *stream = NULL;
	cl_mem results = NULL;
	cl_kernel kernel;
	int rc = program_lease(gpu, (struct program_recipe){ files, options }, &program);

	if (rc == 0)
		rc = program_kernel(program, "rate", &kernel);
	if (rc == 0)
		rc = buffer_lease(gpu, groups * group_size * sizeof(struct complex_bits), &results);
	if (rc == 0)
		rc = stream_lease(gpu, &stream);
	if (rc == 0)
		rc = time_rounds(stream, kernel, groups, group_size, results, ret);
	stream_return(stream);
	buffer_return(gpu, results);
	program_return(program);
	free(options);
	return rc;
}

/* Both transforms do the same operations on words of nearly the same size, so the faster field wins. */
static int choose_field(struct gpu *gpu, enum backend *ret)
{
	double ratio = 0, fp64 = 0, integer = 0;

	if (gpu_device(gpu)->has_fp64 && !gpu_tuning_get(gpu, RATE_TUNING, &ratio)) {
		int rc = time_field(gpu, BACKEND_FP64, &fp64);

		if (rc == 0)
			rc = time_field(gpu, BACKEND_INTEGER, &integer);
		if (rc < 0)
			return rc;
		ratio = integer / fp64;
		gpu_tuning_set(gpu, RATE_TUNING, ratio);
	}
	*ret = ratio > 1 ? BACKEND_FP64 : BACKEND_INTEGER;
	return 0;
}

static bool is_short_work(struct engine_layout layout)
{
	double seconds = 0;

	for (size_t lane = 0; lane < layout.lanes; lane++)
		seconds += layout.exponents[lane] * host_squaring_seconds(layout.exponents[lane]);
	return seconds < BUILD_SECONDS;
}

int backend_choose(struct gpu *gpu, enum backend requested, struct engine_layout layout, enum backend *ret)
{
	const uint64_t least = layout.exponents[0];

	if (!gpu || least < least_transform_exponent() || (requested == BACKEND_AUTO && is_short_work(layout)))
		*ret = BACKEND_GMP;
	else if (requested != BACKEND_AUTO)
		*ret = requested;
	else if (gpu_device(gpu)->is_cpu)
		*ret = gpu_device(gpu)->has_fp64 && least >= CPU_LEAST_FP64_EXPONENT ? BACKEND_FP64 : BACKEND_GMP;
	else
		return choose_field(gpu, ret);
	return 0;
}
