/* batch.h - turns an algorithm on the register machine into a task.
 *
 * A batch cuts its items into groups that share one machine, a lane for each. It hands the device from group to group,
 * so that one computes while the one before waits for the host, and it recovers from round-off and from failed checks.
 * For that, an algorithm keeps its last good values on the host and can load them at any time.
 *
 * Host work at the end of a large exponent takes a minute, in which the device could be on its next task. Two options
 * arrange that: with "hand-over", an item ends without an outcome where such work would begin, and its state says
 * that it was handed over. With "host-only", it ends in the same way if it turns out to need the device again. */
#pragma once
#include "primality/checkpoint.h"
#include "square/machine.h"

/* What the counters of a result line call the errors. */
#define ERROR_GERBICZ "gerbicz"
#define ERROR_JACOBI "Jacobi"
#define ERROR_ROUND_OFF "Roundoff"
#define ERROR_OTHER "other"

/* The member of a state, and of its outcome, that tells how many iterations another program did. */
#define INHERITED_ITERATIONS "inherited-iterations"

struct group {
	const struct task_context *context;
	const struct task_item *items;  /* per lane */
	struct checkpoint *checkpoints; /* per lane */
	size_t lanes;
	struct machine *machine; /* once load has called group_use_machine() */
	struct report *report;   /* goes out with the next checkpoint */
	double squarings;        /* done since the start, in all lanes together */
	bool wants_checkpoint;
	bool hands_over; /* poll is to say NEED_HOST without starting the work */
	void *run;       /* the algorithm's own */
};

enum need {
	NEED_DEVICE,
	NEED_HOST,
	NEED_NOTHING, /* the outcomes and the last states are in the report */
};

struct algorithm {
	/* Whether the item may be that lane of many. NULL for never. */
	bool (*shares)(const struct task_item *item, size_t lane);
	/* About how many squarings the item has left. */
	double (*squarings)(const struct task_item *item);

	/* Sets group->run and restores the last good values. close follows even after a failure. */
	int (*open)(struct group *group);
	void (*close)(struct group *group);
	/* Starts host work and takes its results, without the machine. If there is nothing else to do, it may wait
	 * that long. Returns an enum need. */
	int (*poll)(struct group *group, double seconds);
	/* Writes the last good values to the checkpoints. Without save and secure, the work starts over. */
	int (*save)(struct group *group);

	/* These three run only while the need is NEED_DEVICE, and may pass on -ERANGE from the machine. */
	int (*load)(struct group *group);    /* puts the last good values into the machine */
	int (*advance)(struct group *group); /* works for about one stride */
	int (*secure)(struct group *group);  /* checks the work so far, which makes it the last good values */
};

/* Makes group->machine one with this many registers. Their contents are undefined. */
int group_use_machine(struct group *group, unsigned registers);

/* Has load called before the next advance, as when another stage begins. */
void group_reload(struct group *group);

/* Counts and logs a failed check. The caller returns without more work, and load comes next. */
void group_check_failed(struct group *group, size_t lane, const char *error);
/* Says that checked progress was made. Without any, failed checks lead to a larger transform, and then to -EIO. */
void group_check_passed(struct group *group);

/* Adds the fields that tell how the lane was computed, and reports the outcome. Takes the reference. */
void group_report_outcome(struct group *group, size_t lane, json_t *outcome);

bool state_is_handed_over(const json_t *state);

int batch_start(const struct algorithm *algorithm, const struct task_context *context, const struct task_item *items,
		size_t count, void **ret);
int batch_step(void *task);
int batch_checkpoint(void *task, struct report *report);
void batch_progress(const void *task, struct task_progress *ret);
void batch_free(void *task);

/* The members of a task_kind that all batches share. */
#define BATCH_OPERATIONS                                                                                               \
	.step = batch_step, .checkpoint = batch_checkpoint, .progress = batch_progress, .free = batch_free

/* Runs one item to its end, keeping no checkpoint, and gives its last outcome, or NULL. The caller owns *ret. */
int batch_run(const struct algorithm *algorithm, const struct task_context *context, const struct task_item *item,
	      json_t **ret);

/* -EBADMSG unless the outcome has every member of expected. Both objects are given as JSON text. */
int batch_self_test(const struct algorithm *algorithm, const struct task_context *context, uint64_t p,
		    const char *options, const char *expected);
