/* sweep.h - takes items through batches on a device or on GMP. The calls are those of a task, less the choice of back
 * end and the self-test, which both run sweeps themselves. */
#pragma once
#include "search/task.h"
#include "trial/outfit.h"

struct sweep;

/* outfit is NULL for BACKEND_GMP. BACKEND_FP64 leaves the levels past its bound to the integer back end. */
int sweep_start(struct outfit *outfit, enum backend backend, const struct task_item *items, size_t count,
		struct sweep **ret);
int sweep_step(struct sweep *sweep);
int sweep_checkpoint(struct sweep *sweep, struct report *report);
void sweep_progress(const struct sweep *sweep, struct task_progress *ret);
void sweep_free(struct sweep *sweep); /* Accepts NULL. */
