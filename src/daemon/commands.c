#include "daemon/commands.h"

#include <inttypes.h>

#include "cluster/gaps.h"
#include "cluster/merge.h"
#include "common/failure.h"
#include "common/text.h"
#include "daemon/backup.h"
#include "plan/explain.h"
#include "plan/summary.h"
#include "schedule/slot.h"
#include "schedule/status.h"
#include "store/facts_record.h"

static int refuse(struct exchange *exchange, int rc)
{
	exchange->failure_status = EXIT_BAD_USAGE;
	return rc;
}

static int run_status(struct service *service, struct exchange *exchange)
{
	exchange->reply = service_status(service);
	return 0;
}

static int parse_jobs(const json_t *texts, job_list *jobs)
{
	const json_t *text;
	size_t index;

	if (json_array_size(texts) == 0)
		return fail(-EINVAL, "\"jobs\" must be an array of strings");
	json_array_foreach(texts, index, text) {
		struct job job;

		if (job_parse(json_string_value(text) ?: "", false, &job) < 0)
			return fail_within(-EINVAL, "job %zu", index + 1);
		*vector_push(jobs) = job;
	}
	return 0;
}

static void feed_jobs(struct service *service, struct exchange *exchange, struct queued_job *const *jobs, size_t count)
{
	exchange->feed =
		feed_of_jobs(&service->queue, jobs, count, json_is_true(json_object_get(exchange->request, "found")),
			     exchange_wants_text(exchange));
}

static int run_add(struct service *service, struct exchange *exchange)
{
	job_list jobs = { 0 };
	int rc = service->is_daemon ? parse_jobs(json_object_get(exchange->request, "jobs"), &jobs)
				    : fail(-ENOTSUP, "a single run takes no other jobs");

	if (rc < 0) {
		job_list_free(&jobs);
		return refuse(exchange, rc);
	}

	const size_t count = jobs.count;
	struct queued_job **added = xcalloc(count, sizeof(struct queued_job *));

	rc = queue_add(&service->queue, &jobs, FROM_CLIENT, added);
	for (size_t i = 0; i < count && rc == 0; i++)
		if (added[i]->state == JOB_PARKED)
			rc = queue_retry(&service->queue, added[i]);
	if (rc == 0 && json_is_true(json_object_get(exchange->request, "wait")))
		feed_jobs(service, exchange, added, count);
	for (size_t i = 0; i < count && rc == 0 && !exchange->feed; i++)
		json_array_append_new(exchange->items, status_of_job(&service->scheduler, added[i]));
	free(added);
	scheduler_wake(&service->scheduler);
	return rc;
}

static bool still_names(const struct queued_job *job, uint64_t p)
{
	return p >= job->cursor && exponent_set_contains(&job->job.exponents, p);
}

/* With p, only the unfinished jobs that name it. */
static void list_jobs(const struct service *service, uint64_t p, json_t *list)
{
	const struct queued_job *job;

	for (enum job_state state = JOB_PENDING; state < (p ? JOB_DONE : JOB_REMOVED); state++)
		TAILQ_FOREACH(job, &service->queue.chains[state], link)
			if (!p || still_names(job, p))
				json_array_append_new(list, status_of_job(&service->scheduler, job));
}

static int run_list(struct service *service, struct exchange *exchange)
{
	list_jobs(service, 0, exchange->items);
	return 0;
}

static int run_survey(struct service *service, struct exchange *exchange)
{
	exchange->reply = json_pack("{s:o, s:[]}", "status", service_status(service), "jobs");
	list_jobs(service, 0, json_object_get(exchange->reply, "jobs"));
	exchange->survey = survey_new(service->store);
	return 0;
}

/* Takes a string of the job grammar, or a number. */
static int parse_exponents(const json_t *value, exponent_set *ret)
{
	char *text = json_is_integer(value) ? xasprintf("factor %lld", json_integer_value(value))
					    : xasprintf("factor %s", json_string_value(value) ?: "");
	struct job job;
	const int rc = job_parse(text, false, &job);

	free(text);
	if (rc < 0)
		return rc;
	*ret = job.exponents;
	job.exponents = (exponent_set){ 0 };
	job_clear(&job);
	return 0;
}

/* The plan of the job that is first in line for the exponent, or else that of a search, on the first device. */
static json_t *explain(const struct service *service, struct facts *facts)
{
	const struct slot *device = NULL;
	const struct queued_job *queued;
	char text[32];
	struct job search;

	VECTOR_FOREACH(slot, &service->scheduler.slots)
		if (!device && (*slot)->device && slot_is_usable(*slot))
			device = *slot;
	snprintf(text, sizeof(text), "search %" PRIu64, facts->exponent);
	if (job_parse(text, false, &search) < 0)
		return NULL;

	struct plan plan = { &search, service->queue.next_id, device ? device->speeds : NULL };

	TAILQ_FOREACH(queued, &service->queue.chains[JOB_PENDING], link)
		if (plan.job == &search && still_names(queued, facts->exponent))
			plan = queued_job_plan(queued, plan.speeds);

	json_t *explained = plan_explain(&plan, device ? device->name : NULL, facts);

	job_clear(&search);
	return explained;
}

static int run_show(struct service *service, struct exchange *exchange)
{
	exponent_set set;
	struct facts facts;
	int rc = parse_exponents(json_object_get(exchange->request, "exponent"), &set);

	if (rc < 0)
		return refuse(exchange, rc);

	const struct exponent_range whole = { set.items->first, set.items[set.count - 1].last };

	vector_free(&set);
	if (whole.first != whole.last)
		return refuse(exchange, fail(-EINVAL, "give one exponent"));
	rc = facts_load(service->store, whole.first, &facts);
	if (rc < 0)
		return rc;
	exchange->reply = summary_of_facts(&facts);
	json_object_set_new(exchange->reply, "jobs", json_array());
	list_jobs(service, whole.first, json_object_get(exchange->reply, "jobs"));
	json_object_set_new(exchange->reply, "plan", explain(service, &facts));
	facts_clear(&facts);
	return 0;
}

static int run_results(struct service *service, struct exchange *exchange)
{
	const json_t *exponents = json_object_get(exchange->request, "exponents");
	exponent_set set = { 0 };

	if (exponents && parse_exponents(exponents, &set) < 0)
		return refuse(exchange, -EINVAL);
	exchange->feed =
		feed_of_store(&service->queue, &set, json_is_true(json_object_get(exchange->request, "found")));
	return 0;
}

static int find_job(struct service *service, struct exchange *exchange, struct queued_job **ret)
{
	const json_t *id = json_object_get(exchange->request, "id");

	if (!json_is_integer(id))
		return refuse(exchange, fail(-EINVAL, "\"id\" must be a job's number"));
	*ret = queue_find(&service->queue, json_integer_value(id));
	return *ret ? 0 : fail(-ENOENT, "there is no job %lld", json_integer_value(id));
}

static int run_output(struct service *service, struct exchange *exchange)
{
	struct queued_job *job;
	const int rc = find_job(service, exchange, &job);

	if (rc == 0)
		feed_jobs(service, exchange, &job, 1);
	return rc;
}

static int run_remove(struct service *service, struct exchange *exchange)
{
	struct queued_job *job;
	int rc = find_job(service, exchange, &job);

	if (rc < 0)
		return rc;
	if (job->origin == FROM_CONFIG && !queued_job_left_config(job))
		return fail(-EPERM, "job %" PRIu64 " comes from the queue in %s: delete it there and reload", job->id,
			    service->source.file);
	if (job->origin == FROM_WORK_FILE && job->state != JOB_PARKED)
		return fail(-EPERM, "job %" PRIu64 " comes from a work file: delete its line there", job->id);
	queued_job_ref(job);
	rc = queue_remove(&service->queue, job);
	exchange->reply = status_of_job(&service->scheduler, job);
	queued_job_unref(job);
	service->scheduler.untidy = true;
	scheduler_wake(&service->scheduler);
	return rc;
}

static int run_retry(struct service *service, struct exchange *exchange)
{
	struct queued_job *only = NULL, *job;
	int rc = json_object_get(exchange->request, "id") ? find_job(service, exchange, &only) : 0;

	if (rc == 0 && only && only->state != JOB_PARKED)
		rc = fail(-EALREADY, "job %" PRIu64 " is not parked", only->id);
	if (rc == 0 && only && queued_job_left_config(only))
		rc = fail(-EPERM, "job %" PRIu64 " has left the queue in %s: put it back and reload", only->id,
			  service->source.file);
	while (rc == 0 && (job = only ?: queue_first_to_retry(&service->queue)) && job->state == JOB_PARKED) {
		rc = queue_retry(&service->queue, job);
		json_array_append_new(exchange->items, status_of_job(&service->scheduler, job));
	}
	if (rc == 0)
		scheduler_forgive(&service->scheduler);
	return rc;
}

static int set_paused(struct service *service, struct exchange *exchange, bool paused)
{
	scheduler_pause(&service->scheduler, paused);
	exchange->reply = json_pack("{s:b}", "paused", paused);
	store_put_meta(service->store, META_PAUSED, paused && service->is_daemon);

	const int rc = store_commit(service->store);

	return rc < 0 ? fail_within(rc, "done, but a restart will not remember it") : 0;
}

static int run_pause(struct service *service, struct exchange *exchange)
{
	return set_paused(service, exchange, true);
}

static int run_resume(struct service *service, struct exchange *exchange)
{
	return set_paused(service, exchange, false);
}

static int run_reload(struct service *service, struct exchange *exchange)
{
	exchange->failure_status = EXIT_BAD_CONFIG;
	exchange->reply = json_pack("{s:b}", "reloaded", true);
	return service_reload(service);
}

static int run_backup(struct service *service, struct exchange *exchange)
{
	return backup_begin(service->event, service->store, &exchange->backup);
}

static int run_import(struct service *service, struct exchange *exchange)
{
	scheduler_wake(&service->scheduler);
	return merge_request(service->store, exchange->request, exchange->items, &exchange->reply);
}

static int run_gaps(struct service *service, struct exchange *exchange)
{
	const int rc = gaps_request(service->store, exchange->request, exchange->items, &exchange->reply);

	return rc == -EINVAL ? refuse(exchange, rc) : rc;
}

static const struct command {
	const char *name;
	int (*run)(struct service *service, struct exchange *exchange);
} commands[] = {
	{ "status", run_status },   { "add", run_add },       { "list", run_list },     { "show", run_show },
	{ "results", run_results }, { "remove", run_remove }, { "retry", run_retry },   { "pause", run_pause },
	{ "resume", run_resume },   { "reload", run_reload }, { "backup", run_backup }, { "output", run_output },
	{ "survey", run_survey },   { "import", run_import }, { "gaps", run_gaps },
};

int command_run(struct service *service, struct exchange *exchange)
{
	const char *name = json_text_at(exchange->request, "command");

	exchange->failure_status = EXIT_FAILED;
	if (json_count_at(exchange->request, "version") != PROTOCOL_VERSION)
		return refuse(exchange, fail(-EPROTO, "a request needs \"version\": %d", PROTOCOL_VERSION));
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		if (strcmp(name, commands[i].name) == 0)
			return commands[i].run(service, exchange);
	return refuse(exchange, fail(-EINVAL, "unknown command '%s'", text_abbreviate(name).text));
}

/* A job that is parked or removed fails the request, but only after the results of the others. */
static int continue_feed(struct exchange *exchange)
{
	const int status = feed_read(exchange->feed, exchange->items);

	if (status == -ECANCELED && !exchange->late_failure)
		exchange->late_failure = xstrdup(failure_text());
	if (status == FEED_ENDED && exchange->late_failure)
		return fail(-ECANCELED, "%s", exchange->late_failure);
	return status == -ECANCELED ? FEED_MORE : status;
}

static int continue_backup(struct exchange *exchange)
{
	const int rc = backup_step(exchange->backup, exchange->socket);

	exchange->handed_over = rc == 0;
	return rc < 0 ? rc : FEED_MORE;
}

int exchange_continue(struct exchange *exchange)
{
	if (exchange->feed)
		return continue_feed(exchange);
	if (exchange->backup)
		return continue_backup(exchange);

	const int rc = survey_step(exchange->survey);

	if (rc == 0)
		json_object_update_new(exchange->reply, survey_result(exchange->survey));
	return rc < 0 ? rc : rc > 0 ? FEED_MORE : FEED_ENDED;
}

void exchange_clear(struct exchange *exchange)
{
	json_decref(exchange->request);
	json_decref(exchange->items);
	json_decref(exchange->reply);
	feed_free(exchange->feed);
	survey_free(exchange->survey);
	backup_free(exchange->backup);
	free(exchange->late_failure);
	*exchange = (struct exchange){ 0 };
}
