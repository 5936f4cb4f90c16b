/* task.h - a resumable unit of work. Scheduling, pausing, checkpointing and recovery are written once, against this.
 *
 * A worker calls start, then step until it says TASK_DONE, with checkpoint between steps now and then and once more
 * at the end, then free. It may stop after any checkpoint, or be killed at any moment: what a task has not reported
 * is simply done again. After a failure it calls only free. These failures mean more than "the device is at fault":
 *   -ENOTSUP, -ENOMEM, -ERANGE, -EDOM, -ENOENT, -EINVAL   this worker cannot do the job; if none can, it is parked
 *   -ENOBUFS                                              the device is full for now; the task is tried again later
 *   -ENOSPC, -EDQUOT, -EFBIG, -EROFS                      the disk takes no more; the task is tried again later */
#pragma once
#include <jansson.h>

#include "common/backend.h"
#include "common/util.h"

struct gpu;
struct report;

struct task_context {
	struct gpu *gpu;      /* NULL in the host worker, which has only GMP */
	enum backend backend; /* what the user asked for; never BACKEND_GMP with a gpu */
	const char *state_dir;
	uint64_t proof_disk_bytes; /* for all saved proof residues together; 0 for the default */
};

/* The work on one exponent. The items of a task have distinct exponents, in ascending order. */
struct task_item {
	uint64_t exponent;

	/* Trial factoring: 1 <= k_begin < k_end <= k_ceiling(exponent). With stop_at_factor the item ends with the
	 * lowest bit level that holds a prime factor. */
	u128 k_begin, k_end;
	bool stop_at_factor;

	/* Other kinds: what the planner asks, and the state last reported, or NULL to start afresh. */
	json_t *options, *state;
};

struct task_progress {
	double fraction;         /* of the task as it was started, from 0 to 1 */
	uint64_t exponent;       /* being worked on now */
	double work;             /* done since start: GHz-days for trial factoring, squarings for the others */
	size_t checkpoint_bytes; /* written to files by one checkpoint */
};

enum task_status {
	TASK_RUNNING,
	TASK_WANTS_CHECKPOINT, /* something should be stored now, such as a factor or a finished item */
	TASK_DONE,
};

struct task_kind {
	const char *name;

	/* Checks each variant that this kind can run on the context against known answers, for `perfectd selftest`.
	 * start itself tests the variant that it is about to use, once for each open device. */
	int (*self_test)(const struct task_context *context);

	/* The context and the items outlive the task. */
	int (*start)(const struct task_context *context, const struct task_item *items, size_t count, void **ret);

	/* Works for about one slice of the limiter, and leaves the device busy. Returns an enum task_status. */
	int (*step)(void *task);

	/* Checks the work since the last checkpoint and adds what is sound to report, within about a second. The
	 * daemon commits a report in one transaction. */
	int (*checkpoint)(void *task, struct report *report);

	void (*progress)(const void *task, struct task_progress *ret);
	void (*free)(void *task);
};
