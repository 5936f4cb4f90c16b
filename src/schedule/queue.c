#include "schedule/queue.h"

#include <inttypes.h>
#include <search.h>

#include "common/failure.h"
#include "common/json.h"
#include "common/log.h"
#include "plan/listing.h"

enum { DONE_JOBS_KEPT = 100 }; /* of those from clients; their results stay for good */

#define LEFT_CONFIG "it has left the config; the progress is kept until it returns or the job is removed"

const char *const job_state_names[] = { "pending", "parked", "done", "removed" };
const char *const job_origin_names[] = { "client", "config", "work file", "run" };

static int compare_jobs(const void *left, const void *right)
{
	const struct queued_job *a = left, *b = right;

	return a->origin != b->origin ? (int)a->origin - (int)b->origin : strcmp(a->job.text, b->job.text);
}

static bool is_indexed(const struct queued_job *job)
{
	return job->state < JOB_DONE || (job->state == JOB_DONE && job->origin == FROM_CONFIG);
}

static void link_pending(struct queue *queue, struct queued_job *job)
{
	struct job_chain *chain = &queue->chains[JOB_PENDING];
	const unsigned priority = queued_job_priority(job);
	struct queued_job *before = NULL;

	for (unsigned level = priority; level <= PRIORITY_MAX && !before; level++)
		before = queue->last_pending[level];
	if (!queue->last_pending[priority] || queue->last_pending[priority]->id < job->id)
		queue->last_pending[priority] = job;
	while (before && queued_job_priority(before) == priority && before->id > job->id)
		before = TAILQ_PREV(before, job_chain, link);
	if (before)
		TAILQ_INSERT_AFTER(chain, before, job, link);
	else
		TAILQ_INSERT_HEAD(chain, job, link);
}

static void unlink_job(struct queue *queue, struct queued_job *job)
{
	struct queued_job *before = TAILQ_PREV(job, job_chain, link);
	const unsigned priority = queued_job_priority(job);

	if (queue->last_pending[priority] == job)
		queue->last_pending[priority] = before && queued_job_priority(before) == priority ? before : NULL;
	TAILQ_REMOVE(&queue->chains[job->state], job, link);
	queue->counts[job->state]--;
}

static void set_state(struct queue *queue, struct queued_job *job, enum job_state state)
{
	if (job->state != JOB_REMOVED)
		unlink_job(queue, job);

	struct queued_job **indexed = tfind(job, &queue->by_text, compare_jobs);

	if (indexed && *indexed == job)
		tdelete(job, &queue->by_text, compare_jobs);
	job->state = state;
	job->strikes = 0;
	job->refused_by = 0;
	if (is_indexed(job))
		tsearch(job, &queue->by_text, compare_jobs);
	if (state == JOB_REMOVED)
		return;
	if (state == JOB_PENDING)
		link_pending(queue, job);
	else
		TAILQ_INSERT_TAIL(&queue->chains[state], job, link);
	queue->counts[state]++;
}

static void forget(struct queue *queue, struct queued_job *job)
{
	set_state(queue, job, JOB_REMOVED);
	queued_job_unref(job);
}

static void move_cursor(struct queued_job *job, uint64_t cursor)
{
	exponent_walk_end(&job->walk);
	vector_free(&job->window);
	job->cursor = cursor;
	exponent_walk_begin(&job->walk, &job->job.exponents, cursor);
}

/* Takes over *parsed. */
static struct queued_job *make_job(struct queue *queue, uint64_t id, struct job *parsed, enum job_origin origin)
{
	struct queued_job *job = xcalloc(1, sizeof(*job));

	*job = (struct queued_job){ .id = id, .job = *parsed, .origin = origin, .state = JOB_REMOVED, .references = 1 };
	*parsed = (struct job){ 0 };
	job->job.terms.from_work_file = origin == FROM_WORK_FILE;
	listing_prepare(&job->job, id);
	job->estimate = exponent_set_estimate(&job->job.exponents, 0);
	exponent_walk_begin(&job->walk, &job->job.exponents, 0);
	set_state(queue, job, JOB_PENDING);
	return job;
}

struct queued_job *queued_job_ref(struct queued_job *job)
{
	job->references++;
	return job;
}

void queued_job_unref(struct queued_job *job)
{
	if (--job->references > 0)
		return;
	exponent_walk_end(&job->walk);
	vector_free(&job->window);
	job_clear(&job->job);
	free(job->reason);
	free(job);
}

static void save_state(struct queue *queue, const struct queued_job *job, enum job_state state)
{
	store_put_json(queue->store, TABLE_JOB_STATES, job->id,
		       json_pack("{s:s, s:s, s:I, s:o*}", "origin", job_origin_names[job->origin], "state",
				 job_state_names[state], "cursor", (json_int_t)MIN(job->cursor, INT64_MAX), "reason",
				 state == JOB_PARKED ? json_lossy_string(job->reason) : NULL));
}

void queue_save_cursor(struct queue *queue, const struct queued_job *job)
{
	if (job->state == JOB_PENDING)
		save_state(queue, job, JOB_PENDING);
}

static void erase(struct queue *queue, const struct queued_job *job)
{
	queue->listing_left |= job->job.brief != NULL;
	store_delete(queue->store, TABLE_JOBS, job->id);
	store_delete(queue->store, TABLE_JOB_STATES, job->id);
}

/* An unknown name, as from a lost record, gives the first value: a pending job of a client. */
static unsigned value_of_name(const char *const *names, unsigned count, const char *name)
{
	while (count > 1 && strcmp(names[count - 1], name) != 0)
		count--;
	return count - 1;
}

static void load_job(struct queue *queue, struct record record, bool only_runs, bool rewind)
{
	char *text = xasprintf("%.*s", (int)record.size, record.content);
	json_t *saved = store_get_json(queue->store, TABLE_JOB_STATES, record.key);
	const enum job_origin origin = value_of_name(job_origin_names, FROM_RUN + 1, json_text_at(saved, "origin"));
	const enum job_state state = value_of_name(job_state_names, JOB_REMOVED, json_text_at(saved, "state"));
	const bool wanted = (origin == FROM_RUN) == only_runs;
	struct job parsed;

	if (wanted && job_parse(text, false, &parsed) < 0) {
		log_error("stored job %" PRIu64 " is left alone: %s", record.key, failure_text());
	} else if (wanted) {
		struct queued_job *job = make_job(queue, record.key, &parsed, origin);

		job->origin_is_lost = !saved;
		job->reason = xstrdup(json_text_at(saved, "reason"));
		if (!rewind && !only_runs) {
			move_cursor(job, state == JOB_DONE ? UINT64_MAX : json_count_at(saved, "cursor"));
			set_state(queue, job, state);
		}
		if (rewind)
			save_state(queue, job, JOB_PENDING);
	}
	json_decref(saved);
	free(text);
}

int queue_open(struct queue *queue, struct store *store, bool only_runs)
{
	const bool rewind = !only_runs && store_get_meta(store, META_REWIND_JOBS);
	struct record record = { 0 };
	int rc;

	*queue = (struct queue){ .store = store, .next_id = MAX(store_get_meta(store, META_NEXT_JOB_ID), 1) };
	queue->facts = facts_cache_new(store);
	for (size_t i = 0; i < ARRAY_LENGTH(queue->chains); i++)
		TAILQ_INIT(&queue->chains[i]);
	while ((rc = store_seek(store, TABLE_JOBS, record.key + 1, &record)) > 0) {
		queue->next_id = MAX(queue->next_id, record.key + 1);
		load_job(queue, record, only_runs, rewind);
	}
	if (rewind)
		store_delete(store, TABLE_META, META_REWIND_JOBS);
	return rc < 0 ? rc : store_commit(store);
}

void queue_close(struct queue *queue)
{
	for (size_t i = 0; i < ARRAY_LENGTH(queue->chains); i++)
		for (struct queued_job *job = TAILQ_FIRST(&queue->chains[i]), *next; job; job = next) {
			next = TAILQ_NEXT(job, link);
			forget(queue, job);
		}
	facts_cache_free(queue->facts);
	queue->facts = NULL;
}

typedef VECTOR(struct queued_job *) job_pointers;

static void list_unwanted(const struct queue *queue, enum job_origin origin, uint64_t *wanted, size_t count,
			  job_pointers *unwanted)
{
	struct queued_job *job;

	qsort(wanted, count, sizeof(*wanted), compare_uint64);
	for (size_t i = 0; i < ARRAY_LENGTH(queue->chains) && (origin == FROM_CONFIG || origin == FROM_RUN); i++)
		TAILQ_FOREACH(job, &queue->chains[i], link)
			if (job->origin == origin && !bsearch(&job->id, wanted, count, sizeof(*wanted), compare_uint64))
				*vector_push(unwanted) = job;
}

static struct queued_job *find_by_text(const struct queue *queue, const struct job *parsed, enum job_origin origin)
{
	struct queued_job **known =
		tfind(&(struct queued_job){ .job = *parsed, .origin = origin }, &queue->by_text, compare_jobs);

	return known ? *known : NULL;
}

/* A job whose origin is lost goes, with its progress, to whoever asks for it first. */
static struct queued_job *adopt(struct queue *queue, const struct job *parsed, enum job_origin origin)
{
	struct queued_job *job = find_by_text(queue, parsed, FROM_CLIENT);

	if (!job || !job->origin_is_lost)
		return NULL;
	set_state(queue, job, JOB_REMOVED);
	job->origin = origin;
	job->origin_is_lost = false;
	job->job.terms.from_work_file = origin == FROM_WORK_FILE;
	set_state(queue, job, JOB_PENDING);
	save_state(queue, job, JOB_PENDING);
	return job;
}

bool queued_job_left_config(const struct queued_job *job)
{
	return job->state == JOB_PARKED && strcmp(job->reason, LEFT_CONFIG) == 0;
}

/* The progress of a job with the option `again` lives only as long as the job does. */
static bool outlives_config(const struct queued_job *job)
{
	return job->origin == FROM_CONFIG && job->state != JOB_DONE && job_has(&job->job, OPTION_AGAIN);
}

static struct queued_job *find_or_make(struct queue *queue, struct job *parsed, enum job_origin origin,
				       job_pointers *made, job_pointers *returning)
{
	struct queued_job *known = find_by_text(queue, parsed, origin) ?: adopt(queue, parsed, origin);

	if (known && queued_job_left_config(known)) {
		save_state(queue, known, JOB_PENDING);
		*vector_push(returning) = known;
	}
	if (known)
		return known;

	struct queued_job *job = make_job(queue, queue->next_id++, parsed, origin);

	store_put(queue->store, TABLE_JOBS, job->id, job->job.text, strlen(job->job.text));
	save_state(queue, job, JOB_PENDING);
	*vector_push(made) = job;
	return job;
}

int queue_add(struct queue *queue, job_list *jobs, enum job_origin origin, struct queued_job **ret)
{
	uint64_t *ids = xcalloc(jobs->count, sizeof(*ids));
	job_pointers made = { 0 }, returning = { 0 }, unwanted = { 0 };

	for (size_t i = 0; i < jobs->count; i++) {
		struct queued_job *job = find_or_make(queue, &jobs->items[i], origin, &made, &returning);

		ids[i] = job->id;
		if (ret)
			ret[i] = job;
	}
	if (made.count > 0)
		store_put_meta(queue->store, META_NEXT_JOB_ID, queue->next_id);
	list_unwanted(queue, origin, ids, jobs->count, &unwanted);
	if (origin == FROM_CONFIG) /* Other runs keep their records, to be resumed by their own commands. */
		VECTOR_FOREACH(job, &unwanted)
			if (!outlives_config(*job))
				erase(queue, *job);

	const int rc = store_commit(queue->store);

	VECTOR_FOREACH(job, rc < 0 ? &made : &unwanted)
		if (rc < 0 || !outlives_config(*job))
			forget(queue, *job);
		else if (!queued_job_left_config(*job))
			queue_park(queue, *job, LEFT_CONFIG);
	for (size_t i = 0; i < returning.count && rc == 0; i++)
		set_state(queue, returning.items[i], JOB_PENDING);
	vector_free(&returning);
	vector_free(&made);
	vector_free(&unwanted);
	job_list_free(jobs);
	free(ids);
	return rc;
}

int queue_remove_many(struct queue *queue, struct queued_job *const *jobs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		erase(queue, jobs[i]);

	const int rc = store_commit(queue->store);

	for (size_t i = 0; i < count && rc == 0; i++)
		forget(queue, jobs[i]);
	return rc;
}

int queue_remove(struct queue *queue, struct queued_job *job)
{
	return queue_remove_many(queue, &job, 1);
}

int queue_retry(struct queue *queue, struct queued_job *job)
{
	save_state(queue, job, JOB_PENDING);

	const int rc = store_commit(queue->store);

	if (rc == 0)
		set_state(queue, job, JOB_PENDING);
	return rc;
}

void queue_park(struct queue *queue, struct queued_job *job, const char *reason)
{
	free(job->reason);
	job->reason = xstrdup(reason);
	set_state(queue, job, JOB_PARKED);
	save_state(queue, job, JOB_PARKED);
	store_commit(queue->store);
}

void queue_finish(struct queue *queue, struct queued_job *job)
{
	move_cursor(job, UINT64_MAX);
	set_state(queue, job, JOB_DONE);
	if (job->origin != FROM_RUN) /* A run looks at its jobs afresh. */
		save_state(queue, job, JOB_DONE);
}

void queue_commit_finished(struct queue *queue)
{
	struct queued_job *job = TAILQ_FIRST(&queue->chains[JOB_DONE]), *next;

	/* Whoever still refers to a job is reading its results, and will read those of the later ones. Jobs of work
	 * files and runs leave by themselves. */
	for (size_t newer = queue->counts[JOB_DONE];
	     newer > DONE_JOBS_KEPT && job->references == 1 && job->origin <= FROM_CONFIG; newer--, job = next) {
		next = TAILQ_NEXT(job, link);
		if (job->origin == FROM_CLIENT) {
			erase(queue, job);
			forget(queue, job);
		}
	}
	store_commit(queue->store);
}

void queue_end_run(struct queue *queue)
{
	const struct queued_job *job;

	TAILQ_FOREACH(job, &queue->chains[JOB_DONE], link)
		erase(queue, job);
	store_commit(queue->store);
}

void queue_rewind(struct queue *queue, struct queued_job *job, uint64_t p)
{
	move_cursor(job, MIN(job->cursor, p));
	if (job->state == JOB_DONE)
		set_state(queue, job, JOB_PENDING);
}

struct queued_job *queue_first_to_retry(const struct queue *queue)
{
	struct queued_job *job;

	TAILQ_FOREACH(job, &queue->chains[JOB_PARKED], link)
		if (!queued_job_left_config(job))
			return job;
	return NULL;
}

struct queued_job *queue_find(const struct queue *queue, uint64_t id)
{
	struct queued_job *job;

	for (size_t i = ARRAY_LENGTH(queue->chains); i-- > 0;) /* the long chain of pending jobs last */
		TAILQ_FOREACH(job, &queue->chains[i], link)
			if (job->id == id)
				return job;
	return NULL;
}
