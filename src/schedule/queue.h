/* queue.h - the jobs, in the order in which they are served, and how far each has come. */
#pragma once
#include <sys/queue.h>

#include "job/job_list.h"
#include "plan/plan.h"
#include "schedule/facts_cache.h"

enum job_state { JOB_PENDING, JOB_PARKED, JOB_DONE, JOB_REMOVED };
enum job_origin { FROM_CLIENT, FROM_CONFIG, FROM_WORK_FILE, FROM_RUN };

struct queued_job {
	uint64_t id;
	struct job job;
	enum job_origin origin;
	bool origin_is_lost; /* with a damaged record; it counts as a client's until someone asks for it */
	enum job_state state;
	char *reason;    /* why it is parked */
	double estimate; /* of the number of its exponents */

	/* Every exponent below the cursor is settled. This is only a short cut: the facts decide. */
	uint64_t cursor;
	struct exponent_walk walk;
	VECTOR(uint64_t) window; /* the exponents that the walk has given and that are not known to be settled */

	unsigned strikes;     /* faults since it last made progress */
	uint64_t refused_by;  /* a bit for each worker that cannot do it */
	uint64_t crowded_out; /* the same for those whose memory was full: they pass it over until room_at */
	double room_at, room_wait;
	bool in_party;   /* its work is under way with that of other jobs; see party.h */
	bool runs_alone; /* since a party with it failed, and until it makes progress */
	unsigned references;
	TAILQ_ENTRY(queued_job) link;
};

TAILQ_HEAD(job_chain, queued_job);

struct queue {
	struct store *store;
	struct facts_cache *facts;
	struct job_chain chains[JOB_REMOVED]; /* by state; the pending ones by priority, then by age */
	size_t counts[JOB_REMOVED];
	struct queued_job *last_pending[PRIORITY_MAX + 1];
	void *by_text; /* the jobs that are not done, and all from the config */
	uint64_t next_id;
	bool listing_left; /* since listing_files_prune last ran */
};

extern const char *const job_state_names[];
extern const char *const job_origin_names[];

/* Loads the stored jobs: those of the daemon, or with only_runs those that `run` left unfinished. */
int queue_open(struct queue *queue, struct store *store, bool only_runs);
void queue_close(struct queue *queue);

/* Each of these commits its change, and changes nothing if that fails. */

/* Takes over and stores all the jobs; for one that is already queued, the earlier is kept. Fills ret, if not NULL,
 * with an entry for each. With FROM_CONFIG and FROM_RUN, other jobs of that origin leave the queue;
 * but one of the config that would take its progress along is parked. */
int queue_add(struct queue *queue, job_list *jobs, enum job_origin origin, struct queued_job **ret);
int queue_remove(struct queue *queue, struct queued_job *job);
int queue_remove_many(struct queue *queue, struct queued_job *const *jobs, size_t count);
int queue_retry(struct queue *queue, struct queued_job *job);

/* These take effect even if the store cannot be written, as they can be worked out again. */

void queue_park(struct queue *queue, struct queued_job *job, const char *reason);
void queue_finish(struct queue *queue, struct queued_job *job);
/* Must follow one or more calls of queue_finish. Drops the oldest jobs that are done. */
void queue_commit_finished(struct queue *queue);
/* Erases the jobs of a run whose results have all been given, so that `again` computes anew next time. */
void queue_end_run(struct queue *queue);
/* Makes the job look at its exponents again from p on. */
void queue_rewind(struct queue *queue, struct queued_job *job, uint64_t p);

/* Part of the store's open transaction. */
void queue_save_cursor(struct queue *queue, const struct queued_job *job);

/* The first parked job that a retry may revive, or NULL. */
struct queued_job *queue_first_to_retry(const struct queue *queue);
struct queued_job *queue_find(const struct queue *queue, uint64_t id);

static inline bool queued_job_suits(const struct queued_job *job, uint64_t worker_bit)
{
	return !(job->refused_by & worker_bit) &&
	       !(job->crowded_out & worker_bit && monotonic_seconds() < job->room_at);
}

/* Whether it is parked for that reason. Only its return to the config revives it. */
bool queued_job_left_config(const struct queued_job *job);

/* A reference keeps the object alive, as JOB_REMOVED, after it has left the queue. */
struct queued_job *queued_job_ref(struct queued_job *job);
void queued_job_unref(struct queued_job *job);

static inline unsigned queued_job_priority(const struct queued_job *job)
{
	if (job->job.verb == JOB_CERT) /* It is short, and someone's proof waits for it. */
		return 6;
	return job_has(&job->job, OPTION_PRIORITY) ? job_number(&job->job, OPTION_PRIORITY) : 5;
}

static inline struct plan queued_job_plan(const struct queued_job *job, const struct speeds *speeds)
{
	return (struct plan){ &job->job, job->id, speeds };
}
