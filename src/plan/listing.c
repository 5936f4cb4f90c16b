#include "plan/listing.h"

#include <math.h>
#include <nettle/sha2.h>
#include <time.h>

#include "common/json.h"
#include "common/wide.h"
#include "divisors/divisors.h"
#include "plan/result.h"
#include "plan/trial.h"

#define RESIDUE_SECONDS 1e-7

/* Trial factoring tries a q in less time than the search by divisor, but each exponent also costs it a record in the
 * store, which is worth about this many q. */
#define Q_PER_EXPONENT 0x1p17
#define BY_K_EXPONENTS_MIN 64
#define BY_K_EXPONENTS_MAX 0x1p20

static double host_seconds(const struct task_item *item)
{
	return (double)(item->k_end - item->k_begin) * json_real_at(item->options, "seconds_per_place");
}

const struct stage divisors_stage = {
	.task = &divisors_task,
	.label = "search by divisor",
	.rate_unit = "million q/s",
	.rate_scale = 1e-6,
	.host_seconds = host_seconds,
	.gpu_speedup = 2000,
	.core_speedup = 5,
	.by_range = true,
};

const struct stage residues_stage = {
	.task = &residues_task,
	.label = "residues",
	.rate_unit = "residues/s",
	.rate_scale = 1,
	.host_seconds = host_seconds,
	.by_range = true,
	.host_only = true,
};

#define ORDER_STAGE                                                                                                    \
	.task = &order_task, .label = "orders", .rate_unit = "orders/s", .rate_scale = 1,                              \
	.host_seconds = host_seconds, .by_range = true

const struct stage order_stage = { ORDER_STAGE, .gpu_speedup = 20, .core_speedup = 1 };
static const struct stage wide_order_stage = { ORDER_STAGE, .host_only = true }; /* all past 2^64 */

static bool goes_by_k(const struct job *job)
{
	const double worth = (double)number_set_end(&job->numbers) / Q_PER_EXPONENT;

	return job->verb == JOB_DIVISORS &&
	       exponent_set_estimate(&job->exponents, 0) <= CLAMP(worth, BY_K_EXPONENTS_MIN, BY_K_EXPONENTS_MAX);
}

static double seconds_of_job(const struct job *job)
{
	double seconds = 0;

	VECTOR_FOREACH(range, &job->numbers) {
		const double middle = (double)range->first / 2 + (double)range->last / 2;
		const double count = range->lone ? 1 : (double)(range->last - range->first + 1) / log(middle + 2);

		seconds += count * (job->verb == JOB_RESIDUES ? RESIDUE_SECONDS : order_seconds(middle));
	}
	return job->verb == JOB_DIVISORS ? seconds / 2 : seconds; /* Half the primes are 1 or 7 modulo 8. */
}

static uint64_t id_of(const struct job *job, uint64_t job_id)
{
	const char *priority = strstr(job->text, " priority="); /* the last option */
	struct sha256_ctx hash;
	uint8_t digest[SHA256_DIGEST_SIZE];
	uint64_t id;

	sha256_init(&hash);
	sha256_update(&hash, priority ? (size_t)(priority - job->text) : strlen(job->text), (const uint8_t *)job->text);
	if (job_has(job, OPTION_AGAIN))
		sha256_update(&hash, sizeof(job_id), (const uint8_t *)&job_id);
	sha256_digest(&hash, sizeof(digest), digest);
	memcpy(&id, digest, sizeof(id));
	return (id >> 3 | UINT64_C(1) << 61) << 1; /* even, and from 2^62 to 2^63 */
}

void listing_prepare(struct job *job, uint64_t job_id)
{
	if (job->numbers.count == 0 || goes_by_k(job))
		return;

	const uint64_t id = id_of(job, job_id);

	vector_free(&job->exponents);
	*vector_push(&job->exponents) = (struct exponent_range){ id, id };
	job->brief = json_pack("{s:s, s:f}", "job", job->text, "seconds_per_place",
			       seconds_of_job(job) / (double)(number_set_end(&job->numbers) - 1));
}

static const struct stage *stage_of(const struct job *job)
{
	if (job->verb == JOB_ORDER)
		return job->numbers.items->first > UINT64_MAX ? &wide_order_stage : &order_stage;
	return job->verb == JOB_RESIDUES ? &residues_stage : &divisors_stage;
}

static bool listing_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	struct k_range gap;

	if (!k_ranges_first_gap(&facts->covered, (struct k_range){ 1, number_set_end(&plan->job->numbers) }, &gap))
		return false;
	step->stage = stage_of(plan->job);
	step->item.k_begin = gap.begin;
	step->item.k_end = gap.end;
	step->item.options = json_incref(plan->job->brief);
	return true;
}

const struct planner listing_planner = { listing_next };

static bool divisors_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const struct number_range *q = plan->job->numbers.items;
	const u128 stride = 2 * (u128)facts->exponent;

	if (is_listing_id(facts->exponent))
		return listing_next(plan, facts, step);
	return trial_next_gap(plan, facts,
			      (struct k_range){ DIVIDE_UP(MAX(q->first, 2) - 1, stride), (q->last - 1) / stride + 1 },
			      false, step);
}

static void divisors_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	const struct number_range *q = plan->job->numbers.items;

	VECTOR_FOREACH(factor, &facts->factors)
		if (!factor->composite && mpz_cmp_ui(factor->value, q->first) >= 0 &&
		    mpz_cmp_ui(factor->value, q->last) <= 0)
			json_array_append_new(lines, result_of_divisor(facts->exponent, mpz_get_ui(factor->value),
								       facts->trial_time ?: time(NULL)));
}

const struct planner divisors_planner = { divisors_next, divisors_results };
