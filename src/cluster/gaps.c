#include "cluster/gaps.h"

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/json.h"
#include "job/job_list.h"
#include "plan/plan.h"
#include "store/facts_record.h"

#define PAGE_SECONDS 0.1

struct survey {
	struct store *store;
	struct job job;
	bool counts_others;
	struct exponent_range open; /* the run of unsettled exponents that the walk is in; zero outside one */
	job_list gaps;
};

static void cover_with_others(struct facts *facts)
{
	const json_t *result;
	size_t index;

	json_array_foreach(facts->others, index, result)
		if (json_object_get(result, "bithi"))
			k_ranges_add(
				&facts->covered,
				(struct k_range){ first_k_from_bits(facts->exponent, json_count_at(result, "bitlo")),
						  first_k_from_bits(facts->exponent, json_count_at(result, "bithi")) });
}

static int close_run(struct survey *survey)
{
	const int rc = survey->open.first ? job_list_add_part(&survey->gaps, &survey->job, survey->open) : 0;

	survey->open = (struct exponent_range){ 0 };
	return rc;
}

/* Trial factoring that is partly done is told by k; anything else joins the run. */
static int look_at(struct survey *survey, uint64_t p)
{
	const struct plan plan = { &survey->job, INT64_MAX };
	struct facts facts;
	struct step step = { 0 };
	int rc = facts_load(survey->store, p, &facts);

	if (survey->counts_others)
		cover_with_others(&facts);

	const bool by_k = survey->job.verb == JOB_FACTOR && facts.covered.count > 0 &&
			  survey->job.exponents.count == 1 &&
			  survey->job.exponents.items->first == survey->job.exponents.items->last;

	while (rc == 0 && by_k && plan_next(&plan, &facts, &step)) {
		rc = job_list_add_piece(&survey->gaps, &survey->job, p, step.item.k_begin, step.item.k_end);
		k_ranges_add(&facts.covered, (struct k_range){ step.item.k_begin, step.item.k_end });
	}
	if (rc == 0 && plan_next(&plan, &facts, &step))
		survey->open = (struct exponent_range){ survey->open.first ?: p, p };
	else
		rc = rc ?: close_run(survey);
	step_clear(&step);
	facts_clear(&facts);
	return rc;
}

int gaps_request(struct store *store, const json_t *request, json_t *findings, json_t **ret)
{
	const uint64_t from = json_count_at(request, "from"), open = json_count_at(request, "open");
	struct survey survey = { .store = store, .counts_others = json_is_true(json_object_get(request, "others")) };
	struct exponent_walk walk;
	uint64_t p = 0;
	int rc = job_parse(json_text_at(request, "job"), false, &survey.job);

	if (rc == 0 && survey.job.numbers.count > 0) {
		job_clear(&survey.job);
		rc = fail(-EINVAL, "such a job has no shards, and so no gaps");
	}
	if (rc < 0)
		return rc;

	const double deadline = monotonic_seconds() + PAGE_SECONDS;

	survey.job.options[OPTION_AGAIN].given = false; /* An imported result belongs to no job here. */
	survey.open = (struct exponent_range){ open, open ? from - 1 : 0 };
	exponent_walk_begin(&walk, &survey.job.exponents, from);
	while (rc == 0 && (p = exponent_walk_next(&walk)) && (rc = look_at(&survey, p)) == 0 &&
	       monotonic_seconds() < deadline)
		;
	exponent_walk_end(&walk);
	if (rc == 0 && p == 0)
		rc = close_run(&survey);
	if (rc == 0 && p != 0)
		*ret = json_pack("{s:I, s:I}", "from", (json_int_t)p + 1, "open", (json_int_t)survey.open.first);
	VECTOR_FOREACH(gap, &survey.gaps)
		json_array_append_new(findings, json_pack("{s:s, s:s}", "kind", "gap", "message", gap->text));
	job_list_free(&survey.gaps);
	job_clear(&survey.job);
	return rc;
}
