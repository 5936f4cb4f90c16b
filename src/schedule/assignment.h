/* assignment.h - steps of one job and one stage, given to a worker as a task. While it lasts it is a claim: nobody
 * else is given the same work. */
#pragma once
#include "schedule/queue.h"

struct assignment {
	uint64_t id;
	struct queued_job *job;
	const struct stage *stage;
	VECTOR(struct step) steps; /* by ascending exponent */
	double host_seconds;

	/* In exponents of the job: what the task will add, and what its exponents still lack apart from it. */
	double weight, left_over;

	/* As last heard from the worker. */
	double fraction, work, seconds;
	double first_fraction, first_seconds; /* once it had begun; its speed is measured from there */
	uint64_t exponent;
	bool fruitful;                      /* some report has held something */
	double booked_work, booked_seconds; /* the part of work and seconds that the history holds */

	struct assignment *next_member; /* of its party */
	bool is_brief;                  /* of a lead: so is its whole party */
	TAILQ_ENTRY(assignment) link;
};

TAILQ_HEAD(claims, assignment);

/* Who asks for work. */
struct appetite {
	bool on_host, on_card;
	const struct speeds *speeds; /* of the device, or for the host of the one that would otherwise be used */
	/* Work stays on the host if the whole job takes less than this there. */
	double host_limit_seconds;
	unsigned devices; /* that share the work */
	const char *state_dir;
	uint64_t proof_disk_bytes;
};

/* About how long the step takes the one who asks. */
double appetite_seconds(const struct appetite *appetite, const struct step *step);
struct company appetite_company(const struct appetite *appetite, const struct task_item *first, double exponent_sum);

struct gathering {
	struct assignment *assignment; /* NULL if there is nothing for this appetite */
	bool other_work;               /* there is work of the other kind: for a device if the host asked */
	bool cut_short;                /* to keep the event loop turning; ask again */
};

/* Passes over the job's settled exponents and gathers the next batch of unclaimed steps. */
int assignment_gather(struct facts_cache *cache, struct queued_job *job, const struct claims *claims,
		      const struct appetite *appetite, struct gathering *ret);

/* Moves the job's cursor past its settled exponents, a bounded number at a time. 1 if there may be more. */
int assignment_advance(struct facts_cache *cache, struct queued_job *job);

/* NULL if the assignment has no step for p. */
const struct step *assignment_step(const struct assignment *assignment, uint64_t p);
void assignment_free(struct assignment *assignment);
