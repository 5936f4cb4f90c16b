#include "plan/cert.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/json.h"
#include "plan/result.h"
#include "plan/squaring.h"
#include "plan/verdict.h"

/* Each assignment comes with a start value of its own, so no other one's result or state is of use. */
static json_t *find_answer(const struct plan *plan, const struct facts *facts)
{
	const char *aid = plan->job->terms.aid;
	json_t *outcome;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_is(outcome, "Cert") && (json_count_at(outcome, "job") == plan->job_id ||
						    (*aid && strcmp(json_text_at(outcome, "aid"), aid) == 0)))
			return outcome;
	return NULL;
}

struct short_text cert_start_name(const struct plan *plan)
{
	const uint64_t p = plan->job->exponents.items->first;
	struct short_text name;

	if (plan->job->terms.from_work_file)
		snprintf(name.text, sizeof(name.text), "M%" PRIu64 "-job%" PRIu64 ".cert", p, plan->job_id);
	else
		snprintf(name.text, sizeof(name.text), "M%" PRIu64 ".cert", p);
	return name;
}

static bool cert_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	const char *aid = plan->job->terms.aid;
	char variant[sizeof(step->slot)];

	if (find_answer(plan, facts))
		return false;
	snprintf(variant, sizeof(variant), "job%" PRIu64, plan->job_id);
	step_use_slot(step, plan, facts, "cert", variant);
	step->stage = &cert_stage;
	step->item.options = json_pack("{s:s, s:I, s:s*}", "file", cert_start_name(plan).text, "squarings",
				       (json_int_t)job_number(plan->job, OPTION_ITERATIONS), "aid", *aid ? aid : NULL);
	return true;
}

static void cert_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	json_array_append_new(lines, result_of_outcome(facts, find_answer(plan, facts)));
}

const struct planner cert_planner = { cert_next, cert_results };
