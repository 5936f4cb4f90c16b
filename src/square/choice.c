#include "square/choice.h"

#include "gpu/buffer.h"
#include "gpu/program.h"
#include "gpu/stream.h"
#include "gpu/tuning.h"
#include "square/field.h"
#include "square/host.h"
#include "square/plan.h"

#define BUILD_SECONDS 2.0 /* whole tests that GMP ends sooner do not repay building kernels */

#define RATE_SECONDS 0.01
#define RATE_TUNING "square.fp64_over_integer"

enum { RATE_SAMPLES = 3 };

uint64_t least_transform_exponent(void)
{
	return length_least_exponent(length_after(0));
}

unsigned host_cores(const struct gpu *gpu)
{
	return gpu && gpu_device(gpu)->is_cpu ? gpu_device(gpu)->compute_units : 1;
}

/* Doubles the rounds until several launches in a row are long enough to time, and takes the fastest. So neither the
 * driver's start-up nor a stall of the host counts. */
static int time_rounds(struct stream *stream, cl_kernel kernel, size_t groups, size_t group_size, cl_mem results,
		       double *ret_rate)
{
	uint32_t rounds = 1;

	*ret_rate = 0;
	for (unsigned samples = 0; samples < RATE_SAMPLES;) {
		const double began = monotonic_seconds();
		const int rc = stream_launch(stream, kernel, groups, group_size, ARGUMENT(results), ARGUMENT(rounds))
				       ?: stream_finish(stream);
		const double seconds = monotonic_seconds() - began;

		if (rc < 0)
			return rc;
		*ret_rate = MAX(*ret_rate, rounds / seconds);
		if ((seconds >= RATE_SECONDS && rounds >= 16) || rounds > UINT32_MAX / 2) {
			samples++;
		} else {
			samples = 0;
			rounds *= 2;
		}
	}
	return 0;
}

/* Both transforms do the same operations on words of nearly the same size, so the faster field wins. */
static int time_field(struct gpu *gpu, enum backend backend, double *ret_rate)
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
		rc = time_rounds(stream, kernel, groups, group_size, results, ret_rate);
	stream_return(stream);
	buffer_return(gpu, results);
	program_return(program);
	free(options);
	return rc;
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
		return tuning_faster_backend(gpu, RATE_TUNING, time_field, ret);
	return 0;
}
