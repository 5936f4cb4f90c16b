#include "gimps/inputs.h"

#include <inttypes.h>
#include <unistd.h>

#include "arith/candidates.h"
#include "common/directory_scan.h"
#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "gimps/progress.h"
#include "plan/cert.h"
#include "plan/primality.h"
#include "plan/verdict.h"
#include "primality/takeover.h"
#include "store/facts_record.h"

enum { TRIAL_CHECKPOINT_BYTES_MAX = 4096 };

static void remark(json_t *remarks, const char *path)
{
	json_object_set_new_nocheck(remarks, path, json_lossy_string(failure_text()));
}

static bool has_foreign_file(const char *folder, const struct job *job)
{
	char *pattern = test_pattern(job);
	path_list paths = directory_scan(folder, pattern);
	bool found = false;

	VECTOR_FOREACH(path, &paths)
		found = found || !progress_is_ours(*path);
	path_list_free(&paths);
	free(pattern);
	return found;
}

static bool was_taken_over(const struct facts *facts, const struct job *job)
{
	const json_t *outcome;
	size_t index;

	json_array_foreach(facts->outcomes, index, outcome)
		if (outcome_is(outcome, job->verb == JOB_LL ? WORKTYPE_LL : WORKTYPE_PRP) &&
		    outcome_is_inherited(outcome))
			return true;
	return false;
}

/* A test that we have begun ourselves goes on from our own checkpoint. Theirs serves one test only, or an error in it
 * would confirm itself. */
static int offer_takeover(struct queue *queue, const struct queued_job *job, const char *directory, struct facts *facts)
{
	const struct plan plan = queued_job_plan(job, NULL);
	struct step step = { .item.exponent = facts->exponent };
	char *folder = test_folder(directory, &job->job), *pattern = test_pattern(&job->job);
	int rc = 0;

	if ((job->job.verb == JOB_LL ? ll_next : prp_next)(&plan, facts, &step) && !step.item.state &&
	    !was_taken_over(facts, &job->job) && has_foreign_file(folder, &job->job)) {
		facts_set_state(facts, step.slot, takeover_state(folder, pattern));
		facts_save(queue->store, facts);
		rc = store_commit(queue->store);
	}
	step_clear(&step);
	free(pattern);
	free(folder);
	return rc;
}

static int pass_start_value(struct queue *queue, struct queued_job *job, const char *directory,
			    const struct facts *facts, json_t *remarks)
{
	const struct plan plan = queued_job_plan(job, NULL);
	char *source = xasprintf("%s/M%" PRIu64 ".cert", directory, facts->exponent);
	char *target = xasprintf("%s/%s", store_directory(queue->store), cert_start_name(&plan).text);
	struct step step;
	int rc = 0;

	if (plan_next(&plan, facts, &step) && !step.item.state) {
		if (file_copy(source, target) < 0) {
			failure_prefix("no start value for %s", job->job.text);
			remark(remarks, source);
		} else if (job->state == JOB_PARKED) {
			rc = queue_retry(queue, job);
		}
	}
	step_clear(&step);
	free(target);
	free(source);
	return rc;
}

static int collect_for_job(struct queue *queue, const struct work_file *file, struct queued_job *job, json_t *remarks)
{
	const enum job_verb verb = job->job.verb;
	struct facts facts;

	if (job->origin != FROM_WORK_FILE || (verb != JOB_PRP && verb != JOB_LL && verb != JOB_CERT) ||
	    !work_file_find(file, &job->job))
		return 0;

	int rc = facts_load(queue->store, work_exponent(&job->job), &facts);

	if (rc == 0 && verb == JOB_CERT)
		rc = pass_start_value(queue, job, file->directory, &facts, remarks);
	else if (rc == 0)
		rc = offer_takeover(queue, job, file->directory, &facts);
	facts_clear(&facts);
	return rc;
}

/* After the colon, a checkpoint of mfaktc or mfakto has the last class, the count of factors, and then the factors,
 * with commas. Older ones have only the count. */
static json_t *factors_in(const char *path, uint64_t p)
{
	json_t *factors = json_array();
	char *text = NULL, *position;
	size_t size;
	mpz_t value;

	if (file_read(path, TRIAL_CHECKPOINT_BYTES_MAX, &text, &size) < 0 || !strchr(text, ':')) {
		free(text);
		return factors;
	}
	mpz_init(value);
	for (char *word = strtok_r(strchr(text, ':'), ":, \"", &position); word;
	     word = strtok_r(NULL, ", \"", &position))
		if (proper_divisor_parse(p, word, value) == 0)
			json_array_append_new(factors, json_of_mpz(value));
	mpz_clear(value);
	free(text);
	return factors;
}

static int keep_factors(struct store *store, uint64_t p, json_t *factors)
{
	struct facts facts;
	int rc = facts_load(store, p, &facts);

	if (rc == 0 && facts_add_other(&facts, json_pack("{s:s, s:s, s:s, s:O}", "origin", "a checkpoint", "worktype",
							 "divisor", "status", "F", "factors", factors))) {
		facts_save(store, &facts);
		rc = store_commit(store);
	}
	facts_clear(&facts);
	return rc;
}

static bool has_trial_line(const struct work_file *file, uint64_t p)
{
	VECTOR_FOREACH(line, &file->lines)
		if (line->job.verb == JOB_FACTOR && work_exponent(&line->job) == p)
			return true;
	return false;
}

static int read_trial_checkpoint(struct store *store, const struct work_file *file, const char *path, json_t *remarks)
{
	const uint64_t p = strtoull(strrchr(path, '/') + strlen("/M"), NULL, 10);

	if (!has_trial_line(file, p) || progress_is_ours(path))
		return 0;

	json_t *factors = factors_in(path, p);
	const size_t count = json_array_size(factors);
	const int rc = count > 0 ? keep_factors(store, p, factors) : 0;

	if (rc == 0) {
		failure_set("%s is another program's checkpoint. Its bit level is redone from the start, and %zu "
			    "factor%s kept from it. Delete it, or AutoPrimeNet reads its progress instead of ours",
			    path, count, count == 1 ? " is" : "s are");
		remark(remarks, path);
	}
	json_decref(factors);
	return rc;
}

int inputs_collect(struct queue *queue, const struct work_file *file, json_t *remarks)
{
	path_list checkpoints = directory_scan(file->directory, "M+([0-9])?(_*).ckp");
	int rc = 0;

	VECTOR_FOREACH(path, &checkpoints)
		rc = rc ?: read_trial_checkpoint(queue->store, file, *path, remarks);
	for (enum job_state state = JOB_PENDING; state <= JOB_PARKED; state++)
		for (struct queued_job *job = TAILQ_FIRST(&queue->chains[state]), *next; job && rc == 0; job = next) {
			next = TAILQ_NEXT(job, link);
			rc = collect_for_job(queue, file, job, remarks);
		}
	path_list_free(&checkpoints);
	return rc;
}
