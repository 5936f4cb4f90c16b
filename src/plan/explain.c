#include "plan/explain.h"

#include <inttypes.h>

#include "arith/candidates.h"
#include "common/json.h"
#include "common/text.h"
#include "common/wide.h"
#include "plan/odds.h"
#include "plan/pm1.h"
#include "plan/squaring.h"
#include "plan/trial.h"
#include "plan/verdict.h"

struct story {
	const struct plan *plan;
	struct facts *facts;
	json_t *entries;
};

/* Takes the references. Lends the entry. */
static json_t *add_entry(const struct story *story, const struct stage *stage, const struct task_item *item,
			 json_t *what, json_t *why)
{
	json_t *entry =
		json_pack("{s:s, s:o, s:o, s:f}", "stage", stage->task->name, "what", what, "why", why, "seconds",
			  speeds_seconds(stage->host_only ? NULL : story->plan->speeds, stage, item));

	json_array_append_new(story->entries, entry);
	return entry;
}

static void add_factoring(const struct story *story, const struct step *step, json_t *what, double chance)
{
	const struct job *job = story->plan->job;
	const double saved = chance * factor_worth_seconds(story->plan, step->item.exponent);
	json_t *why = job->verb == JOB_SEARCH
			      ? json_sprintf("on average it saves %s of testing", text_duration(saved).text)
			      : json_string("the job asks for it");

	json_object_set_new(add_entry(story, step->stage, &step->item, what, why), "factor-chance", json_real(chance));
}

static void play_trial(const struct story *story, const struct step *step)
{
	const uint64_t p = step->item.exponent;
	const struct k_range range = { step->item.k_begin, step->item.k_end };
	const unsigned low = u128_bit_length(candidate_of_k(p, range.begin)) - 1;
	const unsigned high = u128_bit_length(candidate_of_k(p, range.end - 1));

	add_factoring(story, step, json_sprintf("%s from 2^%u to 2^%u", step->stage->label, low, high),
		      trial_chance(p, low, high, pm1_tried(story->plan, story->facts)));
	k_ranges_add(&story->facts->covered, range);
	facts_cover_again(story->facts, story->plan->job_id, range);
}

static void play_pm1(const struct story *story, const struct step *step)
{
	const uint64_t p = step->item.exponent;
	const struct pm1_bounds bounds = pm1_bounds_in(step->item.options),
				tried = pm1_tried(story->plan, story->facts);
	const unsigned depth = known_depth(story->plan->job, story->facts);
	const double chance = pm1_chance(p, depth, bounds) - (tried.b1 > 0 ? pm1_chance(p, depth, tried) : 0);

	add_factoring(story, step,
		      bounds.b2 > bounds.b1 ? json_sprintf("%s with B1 = %" PRIu64 ", B2 = %" PRIu64,
							   step->stage->label, bounds.b1, bounds.b2)
					    : json_sprintf("%s with B1 = %" PRIu64, step->stage->label, bounds.b1),
		      MAX(chance, 0));
	facts_add_outcome(story->facts,
			  json_pack("{s:s, s:I, s:I, s:I}", "worktype", WORKTYPE_PM1, "b1", (json_int_t)bounds.b1, "b2",
				    (json_int_t)bounds.b2, "job", (json_int_t)story->plan->job_id));
}

static const char *reason_to_test(const struct story *story, const struct step *step)
{
	const json_t *outcome;
	size_t index;

	if (step->item.state)
		return "it has begun";
	json_array_foreach(story->facts->outcomes, index, outcome)
		if (outcome_is_disputed(story->facts, outcome) && !outcome_is_confirmed(story->facts, outcome))
			return "earlier runs disagree";
	if (story->plan->job->verb != JOB_SEARCH)
		return "the job asks for it";
	return step->stage == &prp_stage ? "more factoring would cost more than it saves"
					 : "only this test proves a probable prime";
}

static void tell_proof(const struct story *story, const struct step *step)
{
	const json_int_t power = step->item.state ? json_count_at(step->item.state, "power")
						  : json_count_at(step->item.options, "proof");
	const struct task_item item = { .exponent = step->item.exponent, .state = json_pack("{s:I}", "power", power) };

	if (power > 0)
		add_entry(story, &proof_stage, &item, json_sprintf("%s of power %lld", proof_stage.label, power),
			  json_string("others can check it in place of a second test"));
	json_decref(item.state);
}

static void tell_test(const struct story *story, const struct step *step)
{
	const uint64_t p = step->item.exponent;
	json_t *entry = add_entry(story, step->stage, &step->item, json_string(step->stage->label),
				  json_string(reason_to_test(story, step)));

	if (step->stage != &prp_stage)
		return;
	if (story->facts->factors.count == 0 && !story->plan->job->terms.known_factors &&
	    !job_has(story->plan->job, OPTION_ITERATIONS))
		json_object_set_new(entry, "prime-chance",
				    json_real(prime_chance(p, known_depth(story->plan->job, story->facts))));
	tell_proof(story, step);
	if (story->plan->job->verb == JOB_SEARCH)
		json_object_set_new(add_entry(story, &ll_stage, &(struct task_item){ .exponent = p },
					      json_string(ll_stage.label),
					      json_string("only if the PRP test finds a probable prime")),
				    "conditional", json_true());
}

/* Returns whether more can follow. */
static bool play(const struct story *story, const struct step *step)
{
	if (is_listing_id(step->item.exponent)) {
		add_entry(story, step->stage, &step->item, json_string(step->stage->label),
			  json_string("the job asks for it"));
		k_ranges_add(&story->facts->covered, (struct k_range){ step->item.k_begin, step->item.k_end });
	} else if (step->stage == &trial_stage) {
		play_trial(story, step);
	} else if (step->stage == &pm1_stage || step->stage == &pm1_gcd_stage) {
		play_pm1(story, step);
	} else if (step->stage == &proof_stage) {
		tell_proof(story, step);
	} else {
		tell_test(story, step);
		return false;
	}
	facts_set_state(story->facts, step->slot, NULL);
	return true;
}

json_t *plan_explain(const struct plan *plan, const char *device, struct facts *facts)
{
	const struct story story = { plan, facts, json_array() };
	bool more = true;

	while (more) {
		struct step step;

		more = plan_next(plan, facts, &step) && play(&story, &step);
		step_clear(&step);
	}
	return json_pack("{s:o*, s:o, s:s, s:o}", "exponent",
			 is_listing_id(facts->exponent) ? NULL : json_integer((json_int_t)facts->exponent), "job",
			 json_lossy_string(text_abbreviate(plan->job->text).text), "device",
			 device ?: "GMP on the host", "steps", story.entries);
}
