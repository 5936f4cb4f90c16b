#include "schedule/feed.h"

#include <inttypes.h>

#include "common/failure.h"
#include "common/json.h"
#include "common/text.h"
#include "plan/result.h"
#include "schedule/listing_reader.h"
#include "store/facts_record.h"

enum { EXPONENTS_PER_READ = 256 };

struct feed {
	struct queue *queue;
	bool found_only, as_text;
	uint64_t next; /* the exponent to read next; with jobs, 0 until the walk has given it */

	VECTOR(struct queued_job *) jobs;
	size_t job;
	struct exponent_walk walk;
	struct listing_reader reader;

	exponent_set exponents;
	size_t range;
};

static void begin_job(struct feed *feed)
{
	if (feed->job < feed->jobs.count)
		exponent_walk_begin(&feed->walk, &feed->jobs.items[feed->job]->job.exponents, 0);
	feed->next = 0;
}

static void end_job(struct feed *feed)
{
	exponent_walk_end(&feed->walk);
	listing_reader_clear(&feed->reader);
	queued_job_unref(feed->jobs.items[feed->job++]);
	begin_job(feed);
}

struct feed *feed_of_jobs(struct queue *queue, struct queued_job *const *jobs, size_t count, bool found_only,
			  bool as_text)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));
	json_t *seen = json_object();

	*feed = (struct feed){ .queue = queue, .found_only = found_only, .as_text = as_text };
	for (size_t i = 0; i < count; i++) {
		char id[24];

		snprintf(id, sizeof(id), "%" PRIu64, jobs[i]->id);
		if (!json_object_get(seen, id))
			*vector_push(&feed->jobs) = queued_job_ref(jobs[i]);
		json_object_set_new(seen, id, json_true());
	}
	json_decref(seen);
	begin_job(feed);
	return feed;
}

struct feed *feed_of_store(struct queue *queue, exponent_set *exponents, bool found_only)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));

	*feed = (struct feed){ .queue = queue, .found_only = found_only, .exponents = *exponents };
	*exponents = (exponent_set){ 0 };
	if (feed->exponents.count == 0)
		*vector_push(&feed->exponents) = (struct exponent_range){ 0, UINT64_MAX };
	return feed;
}

void feed_free(struct feed *feed)
{
	if (!feed)
		return;
	while (feed->job < feed->jobs.count)
		end_job(feed);
	vector_free(&feed->jobs);
	vector_free(&feed->exponents);
	free(feed);
}

static bool may_be_wanted(const struct feed *feed, const struct facts *facts)
{
	return !feed->found_only || facts->factors.count > 0 || facts->outcomes;
}

/* Takes the reference to candidates. */
static void pass_on(const struct feed *feed, json_t *candidates, json_t *lines)
{
	json_t *line;
	size_t index;

	json_array_foreach(candidates, index, line) {
		const char *status = json_text_at(line, "status");

		if (!feed->found_only || strcmp(status, "F") == 0 || strcmp(status, "P") == 0)
			json_array_append(lines, line);
	}
	json_decref(candidates);
}

static int read_stored(struct feed *feed, json_t *lines)
{
	struct facts facts;

	if (feed->range == feed->exponents.count)
		return FEED_ENDED;

	const struct exponent_range range = feed->exponents.items[feed->range];
	const int rc = facts_seek(feed->queue->store, MAX(feed->next, range.first), &facts);

	if (rc <= 0)
		return rc < 0 ? rc : FEED_ENDED;
	if (facts.exponent > range.last) {
		feed->range++;
	} else {
		feed->next = facts.exponent + 1;
		if (may_be_wanted(feed, &facts))
			pass_on(feed, results_of_facts(&facts), lines);
	}
	facts_clear(&facts);
	return FEED_MORE;
}

static int wait_for(struct feed *feed, const struct queued_job *job)
{
	if (job->state == JOB_PENDING)
		return FEED_WAITING;
	if (job->state == JOB_PARKED)
		failure_set("job %" PRIu64 " (%s) %s: %s", job->id, text_abbreviate(job->job.text).text,
			    job->origin == FROM_RUN ? "failed" : "is parked", job->reason);
	else
		failure_set("job %" PRIu64 " (%s) was removed", job->id, text_abbreviate(job->job.text).text);
	end_job(feed);
	return -ECANCELED;
}

/* A listing is read as far as it has come. */
static int read_listed(struct feed *feed, struct queued_job *job, json_t *lines)
{
	if (listing_reader_is_done(&feed->reader, &job->job)) {
		end_job(feed);
		return FEED_MORE;
	}

	const int rc = listing_reader_fill(&feed->reader, feed->queue->store, feed->next);

	if (rc < 0)
		return rc;
	if (rc > 0)
		listing_reader_take(&feed->reader, &job->job, feed->found_only, feed->as_text, lines);
	else if (feed->next < job->cursor)
		queue_rewind(feed->queue, job, feed->next);
	else
		return wait_for(feed, job);
	return FEED_MORE;
}

static int read_settled(struct feed *feed, json_t *lines)
{
	if (feed->job == feed->jobs.count)
		return FEED_ENDED;

	struct queued_job *job = feed->jobs.items[feed->job];

	if (feed->next == 0 && (feed->next = exponent_walk_next(&feed->walk)) == 0) {
		end_job(feed);
		return FEED_MORE;
	}
	if (is_listing_id(feed->next))
		return read_listed(feed, job, lines);
	if (feed->next >= job->cursor)
		return wait_for(feed, job);

	const struct plan plan = queued_job_plan(job, NULL);
	struct step step;
	const struct facts *facts;
	const int rc = facts_cache_get(feed->queue->facts, feed->next, &facts);

	if (rc < 0)
		return rc;
	if (plan_next(&plan, facts, &step)) { /* A record was lost, or a verdict has come into dispute. */
		queue_rewind(feed->queue, job, feed->next);
	} else {
		feed->next = 0;
		if (may_be_wanted(feed, facts))
			pass_on(feed, plan_results(&plan, facts), lines);
	}
	step_clear(&step);
	return FEED_MORE;
}

int feed_read(struct feed *feed, json_t *lines)
{
	int status = FEED_MORE;

	for (unsigned i = 0; i < EXPONENTS_PER_READ && status == FEED_MORE; i++) {
		status = feed->exponents.count > 0 ? read_stored(feed, lines) : read_settled(feed, lines);
		if (feed->reader.block.listing) /* One take is as much work as all the exponents. */
			break;
	}
	return status;
}
