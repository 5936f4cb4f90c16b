#include <unistd.h>

#include "common/failure.h"
#include "common/json.h"
#include "daemon/verbs.h"
#include "plan/explain.h"
#include "plan/listing.h"
#include "store/facts_record.h"
#include "store/record.h"
#include "view/status_text.h"

#define UNUSED_JOB_ID INT64_MAX

struct rehearsal {
	struct store *store; /* NULL if there is none yet */
	struct speeds *speeds;
	char *device;
	bool json;
};

static int print_plan(const struct rehearsal *rehearsal, const struct job *job, uint64_t p)
{
	struct facts facts = { .exponent = p };
	const int rc = rehearsal->store ? facts_load(rehearsal->store, p, &facts) : 0;

	if (rc < 0)
		return rc;

	json_t *plan = plan_explain(&(struct plan){ job, UNUSED_JOB_ID, rehearsal->speeds }, rehearsal->device, &facts);

	(rehearsal->json ? json_print_line : plan_print)(stdout, plan);
	json_decref(plan);
	facts_clear(&facts);
	return ferror(stdout) ? fail_errno("cannot write the plan") : 0;
}

enum exit_status dry_run(const struct invocation *invocation, job_list *jobs)
{
	const char *state_dir = invocation->config.state_dir;
	struct rehearsal rehearsal = { .json = invocation->json };
	char *data_file = xasprintf("%s/" STORE_DATA_FILE, state_dir);
	/* The store comes first: it must be opened before a driver starts threads. */
	int rc = access(data_file, F_OK) == 0 ? store_open(state_dir, &rehearsal.store) : 0;

	free(data_file);
	rc = rc ?: probe_first_device(invocation, &rehearsal.speeds, &rehearsal.device);
	VECTOR_FOREACH(job, jobs) {
		struct exponent_walk walk;

		listing_prepare(job, UNUSED_JOB_ID);
		exponent_walk_begin(&walk, &job->exponents, 0);
		for (uint64_t p; rc == 0 && (p = exponent_walk_next(&walk));)
			rc = print_plan(&rehearsal, job, p);
		exponent_walk_end(&walk);
	}
	speeds_close(rehearsal.speeds);
	store_close(rehearsal.store);
	free(rehearsal.device);
	return rc < 0 ? verb_failed(EXIT_FAILED) : EXIT_DONE;
}
