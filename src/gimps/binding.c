#include "gimps/binding.h"

#include <unistd.h>

#include "common/json.h"
#include "plan/cert.h"
#include "store/facts_record.h"

#define LINE_IS_GONE "its line has left the work file; the progress is kept until it returns or the job is removed"

typedef VECTOR(struct queued_job *) job_pointers;

struct binding {
	job_pointers jobs; /* each until a line claims it, then NULL */
	json_t *indexes;   /* key -> index in jobs */
	json_t *claimed;   /* keys */
	job_pointers leaving, returning;
	job_list arriving;
};

static void list_jobs(const struct queue *queue, struct binding *binding)
{
	struct queued_job *job;

	for (size_t i = 0; i < ARRAY_LENGTH(queue->chains); i++)
		TAILQ_FOREACH(job, &queue->chains[i], link) {
			if (job->origin != FROM_WORK_FILE)
				continue;

			char *key = work_key(&job->job);

			json_object_set_new(binding->indexes, key, json_integer((json_int_t)binding->jobs.count));
			*vector_push(&binding->jobs) = job;
			free(key);
		}
}

/* Other jobs leave their progress with the exponent, where a new job finds it. */
static bool owns_its_progress(const struct queued_job *job)
{
	return job_has(&job->job, OPTION_AGAIN) || job->job.verb == JOB_CERT;
}

/* NULL if the key has no job yet. */
static struct queued_job *claim_job(struct binding *binding, const char *key)
{
	const json_t *entry = json_object_get(binding->indexes, key);
	const size_t index = entry ? (size_t)json_integer_value(entry) : SIZE_MAX;
	struct queued_job *job = NULL;

	json_object_set_new(binding->claimed, key, json_true());
	if (index < binding->jobs.count) {
		job = binding->jobs.items[index];
		binding->jobs.items[index] = NULL;
	}
	return job;
}

/* The queue serves jobs by age, so one that is older than the job of a line above is made anew. */
static void claim_line(struct binding *binding, const struct work_line *line, uint64_t *youngest)
{
	if (json_object_get(binding->claimed, line->key))
		return;

	struct queued_job *job = claim_job(binding, line->key);
	struct job copy;

	if (job && job->id < *youngest && job->state == JOB_PENDING && !owns_its_progress(job)) {
		*vector_push(&binding->leaving) = job;
		job = NULL;
	}
	if (job && job->state == JOB_PARKED && strcmp(job->reason, LINE_IS_GONE) == 0)
		*vector_push(&binding->returning) = job;
	if (!job && job_parse(line->job.text, false, &copy) == 0)
		*vector_push(&binding->arriving) = copy;
	if (line->job.verb != JOB_CERT) /* Those go first in any case. */
		*youngest = MAX(*youngest, job ? job->id : UINT64_MAX);
}

/* A file that is empty for a moment while it is saved must not cost a double-check its days of work. */
static bool would_lose_work(struct queue *queue, const struct queued_job *job)
{
	const struct plan plan = queued_job_plan(job, NULL);
	struct facts facts;
	struct step step;

	if (!job_has(&job->job, OPTION_AGAIN) || facts_load(queue->store, work_exponent(&job->job), &facts) < 0)
		return false;

	const bool has_work = !plan_next(&plan, &facts, &step) || step.item.state;

	step_clear(&step);
	facts_clear(&facts);
	return has_work;
}

static void dismiss_unclaimed(struct queue *queue, struct binding *binding)
{
	VECTOR_FOREACH(job, &binding->jobs)
		if (*job && !would_lose_work(queue, *job))
			*vector_push(&binding->leaving) = *job;
		else if (*job && (*job)->state != JOB_PARKED)
			queue_park(queue, *job, LINE_IS_GONE);
}

static void drop_start_value(const struct queue *queue, const struct queued_job *job)
{
	if (job->job.verb != JOB_CERT)
		return;

	const struct plan plan = queued_job_plan(job, NULL);
	char *path = xasprintf("%s/%s", store_directory(queue->store), cert_start_name(&plan).text);

	unlink(path);
	free(path);
}

int binding_update(struct queue *queue, struct work_file *const *files, size_t count, bool is_complete)
{
	struct binding binding = { .indexes = json_object(), .claimed = json_object() };

	list_jobs(queue, &binding);
	for (size_t i = 0; i < count; i++) {
		uint64_t youngest = 0;

		VECTOR_FOREACH(line, &files[i]->lines)
			claim_line(&binding, line, &youngest);
	}
	if (is_complete)
		dismiss_unclaimed(queue, &binding);

	VECTOR_FOREACH(job, &binding.leaving)
		drop_start_value(queue, *job);

	int rc = queue_remove_many(queue, binding.leaving.items, binding.leaving.count);

	if (rc == 0 && binding.arriving.count > 0)
		rc = queue_add(queue, &binding.arriving, FROM_WORK_FILE, NULL);
	VECTOR_FOREACH(job, &binding.returning)
		rc = rc ?: queue_retry(queue, *job);
	job_list_free(&binding.arriving);
	vector_free(&binding.returning);
	vector_free(&binding.leaving);
	vector_free(&binding.jobs);
	json_decref(binding.claimed);
	json_decref(binding.indexes);
	return rc;
}
