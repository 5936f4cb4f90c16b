/* stage.h - the kinds of task, as the daemon sees them. */
#pragma once
#include "search/task.h"

/* The items that a task has so far, and where it will run. */
struct company {
	const struct task_item *first;
	double exponent_sum;
	bool on_card;
	const char *state_dir;
	uint64_t proof_disk_bytes; /* as in struct task_context */
};

struct stage {
	const struct task_kind *task;
	const char *label;     /* for people: "trial factoring" */
	const char *rate_unit; /* "GHz-days/day" */
	double rate_scale;     /* from task_progress.work a second to rate_unit */

	/* About how long what is left of the item takes with GMP on one core. Every estimate of time starts here, and
	 * speeds.h scales it to a device. */
	double (*host_seconds)(const struct task_item *item);
	/* The guess at that scale for a large GPU and for one CPU core, until it has been measured. */
	double gpu_speedup, core_speedup;
	const struct stage *like; /* if not NULL, its measurement is a better guess */

	bool by_range;  /* its items are ranges of k, which can be cut and shared among devices */
	bool host_only; /* it needs no device, which can meanwhile take other work */
	/* If not NULL: whether an item can run in the same launches as the others. A task then takes it too, however
	 * long that makes the task, up to one device's share of the job. */
	bool (*rides_along)(const struct task_item *item, const struct company *company);
};

/* Ends with NULL. */
extern const struct stage *const stages[];

const struct stage *stage_by_name(const char *task_name);
