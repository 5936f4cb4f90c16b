#include "trial/trial.h"

#include <inttypes.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "trial/choice.h"
#include "trial/selftest.h"
#include "trial/sweep.h"

/* From this many k, about 13 s on the fastest card, the tenth that unrolling saves repays its build. CPUs gain little.
 */
#define UNROLL_K_MIN 0x1p43

/* What the items ask of one variant. */
struct demand {
	double k_count;
	struct schedule first, last; /* of the least and the greatest exponent */
};

static int check_items(const struct task_item *items, size_t count)
{
	for (const struct task_item *item = items; item < items + count; item++) {
		const uint64_t p = item->exponent;

		if (p % 2 == 0 || p < 3 || p > EXPONENT_MAX || item->k_begin < 1 || item->k_begin >= item->k_end ||
		    item->k_end > k_ceiling(p))
			return fail(-ERANGE, "M%" PRIu64 ": trial factoring takes odd p < 2^63, q < 2^%d and q < Mp", p,
				    CANDIDATE_BITS_MAX);
	}
	return 0;
}

static struct demand demand_on(const struct variant *variant, unsigned bits_from, const struct task_item *items,
			       size_t count)
{
	struct demand demand = { 0 };

	for (const struct task_item *item = items; item < items + count; item++) {
		const u128 k_begin = MAX(item->k_begin, first_k_from_bits(item->exponent, bits_from));
		const u128 k_end = MIN(item->k_end, first_k_from_bits(item->exponent, variant->bits));

		if (k_begin >= k_end)
			continue;
		demand.last = variant_schedule(variant, item->exponent, candidate_of_k(item->exponent, k_end - 1));
		if (demand.k_count == 0)
			demand.first = demand.last;
		demand.k_count += (double)(k_end - k_begin);
	}
	return demand;
}

/* Builds and tests each variant that the items need. */
static int prepare_variants(struct outfit *outfit, enum backend backend, const struct task_item *items, size_t count)
{
	int rc = 0;

	for (unsigned bits = 0; bits < CANDIDATE_BITS_MAX && rc == 0; bits = variant_from(backend, bits)->bits) {
		const struct variant *variant = variant_from(backend, bits);
		const struct demand demand = demand_on(variant, bits, items, count);

		if (demand.k_count >= UNROLL_K_MIN && !gpu_device(outfit->gpu)->is_cpu)
			outfit_unroll(outfit, variant, schedule_prefix(demand.first, demand.last));
		if (demand.k_count > 0)
			rc = selftest_variant(outfit, variant);
	}
	return rc;
}

static int outfit_for(const struct task_context *context, struct outfit **ret)
{
	const struct device_info *device = gpu_device(context->gpu);

	if (context->backend == BACKEND_FP64 && !device->has_fp64)
		return fail(-ENOTSUP, "%s has no FP64; the integer back end needs none", device->name);
	return outfit_get(context->gpu, ret);
}

static int self_test(const struct task_context *context)
{
	if (!context->gpu)
		return selftest_host();

	const bool fp64 = context->backend != BACKEND_INTEGER && gpu_device(context->gpu)->has_fp64;
	struct outfit *outfit;
	int rc = outfit_for(context, &outfit);

	for (size_t i = 0; i < VARIANT_COUNT && rc == 0; i++)
		if (fp64 || variants[i].method->backend != BACKEND_FP64)
			rc = selftest_variant(outfit, &variants[i]);
	return rc;
}

static int start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	enum backend backend = context->gpu ? context->backend : BACKEND_GMP;
	struct outfit *outfit = NULL;
	struct sweep *sweep;
	int rc = check_items(items, count);

	if (rc == 0 && context->gpu)
		rc = outfit_for(context, &outfit);
	if (rc == 0 && backend == BACKEND_AUTO)
		rc = choose_backend(outfit, &backend);
	if (rc == 0 && outfit)
		rc = prepare_variants(outfit, backend, items, count);
	if (rc == 0)
		rc = sweep_start(outfit, backend, items, count, &sweep);
	if (rc == 0)
		*ret = sweep;
	return rc;
}

static int step(void *task)
{
	return sweep_step(task);
}

static int checkpoint(void *task, struct report *report)
{
	return sweep_checkpoint(task, report);
}

static void progress(const void *task, struct task_progress *ret)
{
	sweep_progress(task, ret);
}

static void free_task(void *task)
{
	sweep_free(task);
}

const struct task_kind trial_task = {
	.name = "factor",
	.self_test = self_test,
	.start = start,
	.step = step,
	.checkpoint = checkpoint,
	.progress = progress,
	.free = free_task,
};
