/* scan.h - what the tasks of divisors.h share: a walk through the item's places, whose rows are saved in blocks. */
#pragma once
#include "divisors/block.h"
#include "divisors/number_walk.h"
#include "job/job.h"
#include "search/task.h"

struct scan {
	struct block block; /* what is done since the last checkpoint */
	struct number_walk walk;
	struct job job;
	const struct task_context *context;
	const struct task_item *item;
	const struct scan_method *method;
	void *state; /* the method's; NULL at first */
	double work, started, last_checkpoint;
};

struct scan_method {
	size_t block_rows; /* so many ask for a checkpoint */
	/* Works for about a slice: adds checked rows to the block, moves its end, and adds to the work. */
	int (*advance)(struct scan *scan);
	void (*release)(void *state); /* NULL if there is no state */
};

/* These make a struct task_kind. */
int scan_start(const struct scan_method *method, const struct task_context *context, const struct task_item *items,
	       size_t count, void **ret);
int scan_step(void *task);
int scan_checkpoint(void *task, struct report *report);
void scan_progress(const void *task, struct task_progress *ret);
void scan_free(void *task);
