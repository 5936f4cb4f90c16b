#include "schedule/ledger.h"

#include <inttypes.h>
#include <time.h>

#include "common/failure.h"
#include "common/json.h"
#include "common/wide.h"
#include "plan/result.h"
#include "plan/verdict.h"
#include "schedule/party.h"
#include "schedule/residue_files.h"
#include "store/facts_record.h"

/* The facts of an exponent are loaded when the report first speaks of it, and saved once. */
struct posting {
	struct store *store;
	const struct assignment *assignment;
	struct facts *facts; /* for each step; the exponent is 0 until they are loaded */
	json_t *events;
	json_t *spare_files;
	int64_t now;
	int rc;
};

static struct facts *facts_for(struct posting *posting, uint64_t p)
{
	const struct party_place place = party_find(posting->assignment, p);

	if (!place.step)
		posting->rc = fail(-EBADMSG, "a report on M%" PRIu64 ", which was not asked for", p);
	if (!place.step || posting->rc < 0)
		return NULL;

	struct facts *facts = &posting->facts[place.index];

	if (facts->exponent == 0) {
		posting->rc = facts_load(posting->store, p, facts);
		residue_files_of_facts(facts, posting->spare_files);
	}
	return facts;
}

/* Returns the event, which the posting owns. */
static json_t *announce(struct posting *posting, const char *event, uint64_t p, const char *key, json_t *value)
{
	json_t *news = json_pack("{s:s, s:I, s:o}", "event", event, "exponent", (json_int_t)p, key, value);

	json_array_append_new(posting->events, news);
	return news;
}

static void add_factor(struct posting *posting, struct facts *facts, const struct found_factor *factor)
{
	const uint64_t p = factor->exponent;

	if (!facts || !facts_add_factor(facts, factor->value, factor->composite))
		return;
	announce(posting, "factor", p, "factor", json_of_mpz(factor->value));
	if (k_ranges_contain(&facts->covered, factor_k(p, factor->value, factor->composite))) {
		json_t *fault = announce(posting, "fault", p, "message",
					 json_sprintf("the factor %s of M%" PRIu64
						      " lies in a range that was held to be clear: the "
						      "device that covered it may be faulty",
						      u128_text(u128_from_mpz(factor->value)).digits, p));

		json_object_set_new(fault, "missed_factor", json_of_mpz(factor->value));
	}
}

/* A search by divisor finds factors of exponents for which it has no step. */
static void post_factor(struct posting *posting, const struct found_factor *factor)
{
	struct facts facts;

	if (!is_listing_id(posting->assignment->exponent)) {
		add_factor(posting, facts_for(posting, factor->exponent), factor);
	} else if (posting->rc == 0 && (posting->rc = facts_load(posting->store, factor->exponent, &facts)) == 0) {
		add_factor(posting, &facts, factor);
		facts.trial_time = facts.trial_time ?: posting->now;
		facts_save(posting->store, &facts);
		facts_clear(&facts);
	}
}

/* A second pass is needed only while its job is stored. */
static void drop_stale_passes(struct store *store, struct facts *facts)
{
	struct record record;

	for (size_t i = facts->second_passes.count; i-- > 0;)
		if (store_get(store, TABLE_JOB_STATES, facts->second_passes.items[i].job_id, &record) == 0) {
			vector_free(&facts->second_passes.items[i].covered);
			vector_erase(&facts->second_passes, i, 1);
		}
}

static void post_span(struct posting *posting, const struct covered_span *span)
{
	const struct queued_job *job = party_find(posting->assignment, span->exponent).job;
	const struct k_range range = { span->k_begin, span->k_end };
	struct facts *facts = facts_for(posting, span->exponent);

	if (!facts)
		return;
	facts_cover(facts, range, span->backend);
	facts->trial_time = posting->now;
	if (job_has(&job->job, OPTION_AGAIN)) {
		drop_stale_passes(posting->store, facts);
		facts_cover_again(facts, job->id, range);
	}
}

static void post_state(struct posting *posting, const struct exponent_note *note)
{
	struct facts *facts = facts_for(posting, note->exponent);

	if (!facts)
		return;

	json_t *files = json_object();

	facts_set_state(facts, party_find(posting->assignment, note->exponent).step->slot, json_incref(note->value));
	residue_files_of_facts(facts, files);
	json_object_update_new(posting->spare_files, files);
}

static void post_outcome(struct posting *posting, const struct exponent_note *note)
{
	const struct queued_job *job = party_find(posting->assignment, note->exponent).job;
	struct facts *facts = facts_for(posting, note->exponent);

	if (!facts)
		return;
	json_object_set_new(note->value, "time", json_integer(posting->now));
	json_object_set_new(note->value, "job", json_integer((json_int_t)job->id));
	if (job->job.verb == JOB_PM1)
		json_object_set_new(note->value, "own_job", json_true());
	facts_add_outcome(facts, json_incref(note->value));

	json_t *line = result_of_outcome(facts, note->value);

	if (json_is_true(json_object_get(line, "disputed")))
		announce(posting, "fault", note->exponent, "message",
			 json_sprintf("two tests of M%" PRIu64 " disagree: both are kept, and it is tested again",
				      note->exponent));
	if (strcmp(json_text_at(line, "status"), "P") == 0 && !json_object_get(line, "known-factors") &&
	    !json_object_get(line, "proof")) /* The verdict came before its proof. */
		announce(posting, outcome_proves_prime(line) ? "prime" : "probable prime", note->exponent, "result",
			 json_incref(line));
	json_decref(line);
}

static void save_facts(struct posting *posting, const struct facts *facts, bool states_changed)
{
	facts_save(posting->store, facts);
	if (facts->states) {
		json_t *needed = json_object(), *value;
		const char *name;

		residue_files_of_facts(facts, needed);
		json_object_foreach(needed, name, value)
			json_object_del(posting->spare_files, name);
		json_decref(needed);
	} else if (states_changed) {
		store_delete(posting->store, TABLE_CHECKPOINTS, facts->exponent);
	}
}

static void add_to_member(json_t *object, const char *key, double amount)
{
	json_object_set_new(object, key, json_real(json_real_at(object, key) + amount));
}

static void post_history(const struct posting *posting)
{
	const struct assignment *assignment = posting->assignment;
	const uint64_t hour = posting->now / 3600;
	json_t *record = store_get_json(posting->store, TABLE_HISTORY, hour);
	const char *stage = assignment->stage->task->name;

	record = record ? record : json_object();
	if (!json_object_get(record, stage))
		json_object_set_new(record, stage, json_object());
	add_to_member(json_object_get(record, stage), "work", assignment->work - assignment->booked_work);
	add_to_member(json_object_get(record, stage), "seconds", assignment->seconds - assignment->booked_seconds);
	store_put_json(posting->store, TABLE_HISTORY, hour, record);
}

int ledger_commit(struct queue *queue, struct assignment *assignment, const struct report *report, json_t *events)
{
	const size_t step_count = party_step_count(assignment);
	struct posting posting = {
		.store = queue->store,
		.assignment = assignment,
		.facts = xcalloc(step_count, sizeof(struct facts)),
		.events = json_array(),
		.spare_files = json_object(),
		.now = time(NULL),
	};

	VECTOR_FOREACH(factor, &report->factors) /* first, to be held against the coverage before this report */
		post_factor(&posting, factor);
	VECTOR_FOREACH(span, &report->spans)
		post_span(&posting, span);
	VECTOR_FOREACH(note, &report->states)
		post_state(&posting, note);
	VECTOR_FOREACH(note, &report->outcomes)
		post_outcome(&posting, note);
	for (size_t i = 0; i < step_count; i++) {
		if (posting.facts[i].exponent && posting.rc == 0)
			save_facts(&posting, &posting.facts[i], report->states.count > 0);
		facts_clear(&posting.facts[i]);
	}
	if (posting.rc == 0) {
		post_history(&posting);
		queue_save_cursor(queue, assignment->job);
		posting.rc = store_commit(queue->store);
	} else {
		store_abort(queue->store);
	}
	if (posting.rc == 0) {
		assignment->booked_work = assignment->work;
		assignment->booked_seconds = assignment->seconds;
		residue_files_remove(queue->store, posting.spare_files);
		json_array_extend(events, posting.events);
	}
	json_decref(posting.spare_files);
	json_decref(posting.events);
	free(posting.facts);
	return posting.rc;
}
