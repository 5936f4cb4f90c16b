#include "plan/squaring.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "primality/batch.h"
#include "primality/cert.h"
#include "primality/ll.h"
#include "primality/pm1.h"
#include "primality/points.h"
#include "primality/proof.h"
#include "primality/prp.h"
#include "primality/takeover.h"
#include "square/host.h"
#include "square/machine.h"

#define GCD_SQUARINGS 50.0 /* a Jacobi symbol takes as long */
#define HAND_OVER_SECONDS 2.0
#define SHORT_TEST_EXPONENT 1000000 /* a task of these ends soon, even if it needs several machines */
#define UNEVEN_LANES_FACTOR 8.0     /* in time left; twice the exponent takes about five times as long */

static double prp_seconds(const struct task_item *item)
{
	return prp_squarings_left(item) * host_squaring_seconds(item->exponent);
}

static double proof_seconds(const struct task_item *item)
{
	return proof_squarings_left(item) * host_squaring_seconds(item->exponent);
}

static double ll_seconds(const struct task_item *item)
{
	return ll_squarings_left(item) * host_squaring_seconds(item->exponent);
}

static double pm1_seconds(const struct task_item *item)
{
	return pm1_squarings_left(item) * host_squaring_seconds(item->exponent);
}

static double cert_seconds(const struct task_item *item)
{
	return cert_squarings_left(item) * host_squaring_seconds(item->exponent);
}

static double takeover_seconds(const struct task_item *item)
{
	return takeover_squarings_left(item) * host_squaring_seconds(item->exponent);
}

static double gcd_seconds(const struct task_item *item)
{
	return GCD_SQUARINGS * host_squaring_seconds(item->exponent);
}

/* Each test reserves the disk for its proof when it starts. Half the room is left for the task that is queued next. */
static bool proofs_have_room(const struct task_item *item, const struct company *company)
{
	const unsigned power = json_count_at(item->options, "proof");
	const double bytes = ldexp((company->exponent_sum + item->exponent) / 8, (int)power);

	return power == 0 || json_object_get(item->state, "points") ||
	       2 * bytes <= points_room(company->state_dir, company->proof_disk_bytes);
}

/* A task keeps its exponents until it ends, so long tests join one only if they will really run, and end, together. */
static bool fits_in_a_lane(const struct task_item *item, const struct company *company,
			   double (*seconds)(const struct task_item *item))
{
	if (company->exponent_sum + item->exponent > MACHINE_SHARED_BITS)
		return false;
	return item->exponent <= SHORT_TEST_EXPONENT ||
	       (company->on_card && item->exponent <= machine_greatest_partner(company->first->exponent) &&
		fabs(log(seconds(item) / seconds(company->first))) < log(UNEVEN_LANES_FACTOR));
}

static bool prp_rides_along(const struct task_item *item, const struct company *company)
{
	return fits_in_a_lane(item, company, prp_seconds) && proofs_have_room(item, company);
}

static bool ll_rides_along(const struct task_item *item, const struct company *company)
{
	return fits_in_a_lane(item, company, ll_seconds);
}

#define ON_MACHINE .rate_unit = "iterations/s", .rate_scale = 1, .gpu_speedup = 2500, .core_speedup = 3
#define ON_HOST .rate_unit = "iterations/s", .rate_scale = 1, .gpu_speedup = 1, .core_speedup = 1, .host_only = true

const struct stage prp_stage = {
	&prp_task,         "PRP test", ON_MACHINE, .host_seconds = prp_seconds, .rides_along = prp_rides_along,
	.like = &pm1_stage
};
const struct stage proof_stage = { &proof_task, "PRP proof", ON_MACHINE, .host_seconds = proof_seconds,
				   .like = &prp_stage };
const struct stage ll_stage = {
	&ll_task,          "Lucas-Lehmer test", ON_MACHINE, .host_seconds = ll_seconds, .rides_along = ll_rides_along,
	.like = &prp_stage
};
const struct stage ll_check_stage = { &ll_check_task, "Jacobi check", ON_HOST, .host_seconds = gcd_seconds };
const struct stage pm1_stage = { &pm1_task, "P-1 factoring", ON_MACHINE, .host_seconds = pm1_seconds,
				 .like = &prp_stage };
const struct stage pm1_gcd_stage = { &pm1_gcd_task, "P-1 GCD", ON_HOST, .host_seconds = gcd_seconds };
const struct stage cert_stage = { &cert_task, "certificate", ON_MACHINE, .host_seconds = cert_seconds,
				  .like = &prp_stage };
const struct stage takeover_stage = { &takeover_task, "checkpoint takeover", ON_MACHINE,
				      .host_seconds = takeover_seconds, .like = &prp_stage };

bool outcome_counts(const struct plan *plan, const json_t *outcome)
{
	return !job_has(plan->job, OPTION_AGAIN) || json_count_at(outcome, "job") == plan->job_id;
}

bool outcome_matches(const json_t *outcome, const char *key, const json_t *wanted)
{
	return wanted ? json_equal(wanted, json_object_get(outcome, key)) : !json_object_get(outcome, key);
}

void step_use_slot(struct step *step, const struct plan *plan, const struct facts *facts, const char *kind,
		   const char *variant)
{
	if (job_has(plan->job, OPTION_AGAIN))
		snprintf(step->slot, sizeof(step->slot), "%s.job%" PRIu64, kind, plan->job_id);
	else
		snprintf(step->slot, sizeof(step->slot), "%s%s%s", kind, *variant ? "." : "", variant);
	json_decref(step->item.state);
	step->item.state = json_incref(json_object_get(facts->states, step->slot));
}

void step_share_with_host(struct step *step, const struct plan *plan, const struct stage *on_device,
			  const struct stage *on_host)
{
	/* A task that hands over has a single lane, which costs more than waiting for the host. */
	const bool may_share =
		on_device->rides_along && machine_greatest_partner(step->item.exponent) > step->item.exponent;

	step->stage = state_is_handed_over(step->item.state) ? on_host : on_device;
	if (step->stage == on_host)
		json_object_set_new(step->item.options, "host-only", json_true());
	else if (plan->speeds && !may_share && gcd_seconds(&step->item) > HAND_OVER_SECONDS)
		json_object_set_new(step->item.options, "hand-over", json_true());
}

bool step_withdraw(struct step *step)
{
	const uint64_t p = step->item.exponent;

	step_clear(step);
	step->item.exponent = p;
	return false;
}

json_t *known_factors(const struct job *job, const struct facts *facts)
{
	if (job->terms.from_line || facts->factors.count == 0)
		return json_copy(job->terms.known_factors);

	json_t *known = json_array();

	VECTOR_FOREACH(factor, &facts->factors)
		json_array_append_new(known, json_of_mpz(factor->value));
	return known;
}

double factor_worth_seconds(const struct plan *plan, uint64_t p)
{
	const double tests = plan->job->terms.tests_saved > 0 ? plan->job->terms.tests_saved : 1;
	const struct task_item test = { .exponent = p };

	/* Where a device seems slower than GMP, it was building kernels. */
	return tests * MIN(speeds_seconds(plan->speeds, &prp_stage, &test), prp_seconds(&test));
}
