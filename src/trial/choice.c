#include "trial/choice.h"

#include "arith/candidates.h"
#include "gpu/tuning.h"
#include "trial/selftest.h"
#include "trial/sweep.h"

#define TUNING_NAME "trial.fp64_over_integer"
#define WARM_SECONDS 0.15 /* for the pace to reach full launches */
#define TIMED_SECONDS 0.15

/* Work like that at the front of the search. */
enum { EXPONENT = 140000041, LEVEL = 76 };

/* Goes on until the time has passed and some work has come back. */
static int work_for(struct sweep *sweep, double seconds, double *ret_rate)
{
	const double began = monotonic_seconds();
	struct task_progress before, after;
	int rc;

	sweep_progress(sweep, &before);
	do {
		rc = sweep_step(sweep);
		sweep_progress(sweep, &after);
	} while (rc >= 0 && (after.work <= before.work || monotonic_seconds() < began + seconds));
	*ret_rate = (after.work - before.work) / (monotonic_seconds() - began);
	return MIN(rc, 0);
}

static int measure(struct gpu *gpu, enum backend backend, double *ret_rate)
{
	const struct task_item item = { .exponent = EXPONENT,
					.k_begin = first_k_from_bits(EXPONENT, LEVEL),
					.k_end = first_k_from_bits(EXPONENT, LEVEL + 1) };
	struct sweep *sweep = NULL;
	struct outfit *outfit;
	int rc = outfit_get(gpu, &outfit) ?: selftest_variant(outfit, variant_from(backend, LEVEL));

	if (rc == 0)
		rc = sweep_start(outfit, backend, &item, 1, &sweep);
	if (rc == 0)
		rc = work_for(sweep, WARM_SECONDS, ret_rate);
	if (rc == 0)
		rc = work_for(sweep, TIMED_SECONDS, ret_rate);
	sweep_free(sweep);
	return rc;
}

int choose_backend(struct outfit *outfit, enum backend *ret)
{
	return tuning_faster_backend(outfit->gpu, TUNING_NAME, measure, ret);
}
