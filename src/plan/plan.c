#include "plan/plan.h"

#include "plan/cert.h"
#include "plan/listing.h"
#include "plan/pm1.h"
#include "plan/primality.h"
#include "plan/search.h"
#include "plan/trial.h"

static const struct planner *const planners[JOB_VERB_COUNT] = {
	[JOB_SEARCH] = &search_planner,
	[JOB_FACTOR] = &factor_planner,
	[JOB_PM1] = &pm1_planner,
	[JOB_PRP] = &prp_planner,
	[JOB_LL] = &ll_planner,
	[JOB_CERT] = &cert_planner,
	[JOB_DIVISORS] = &divisors_planner,
	[JOB_RESIDUES] = &listing_planner,
	[JOB_ORDER] = &listing_planner,
};

bool plan_next(const struct plan *plan, const struct facts *facts, struct step *ret)
{
	*ret = (struct step){ .item.exponent = facts->exponent };
	return planners[plan->job->verb]->next(plan, facts, ret);
}

json_t *plan_results(const struct plan *plan, const struct facts *facts)
{
	json_t *lines = json_array(), *line;
	size_t index;

	planners[plan->job->verb]->results(plan, facts, lines);
	if (*plan->job->terms.aid)
		json_array_foreach(lines, index, line)
			json_object_set_new(line, "aid", json_string(plan->job->terms.aid));
	return lines;
}

void step_clear(struct step *step)
{
	json_decref(step->item.options);
	json_decref(step->item.state);
	*step = (struct step){ 0 };
}
