/* slot.h - the post of one worker: a device, or the host. Its process comes and goes. */
#pragma once
#include "schedule/scheduler.h"
#include "schedule/worker_link.h"

enum { SLOT_DEPTH = 2 }; /* one task runs while the next waits in the worker */

struct slot {
	struct scheduler *scheduler;
	json_t *device; /* from the inventory; NULL for the host */
	char *name;
	uint64_t bit; /* in queued_job.refused_by */
	struct speeds *speeds;

	struct worker_link *link;
	struct assignment *tasks[SLOT_DEPTH];
	double stop_deadline; /* 0 unless a stop is under way */
	bool exit_after_stop;
	bool retired; /* to be dropped once it is quiet */

	/* The latest measurement, which outlasts short tasks. */
	const struct stage *measured_stage;
	double work_per_second, exponents_per_second;

	unsigned failures; /* since the last progress */
	uint64_t errors, suspect_job;
	char *last_error;
	bool set_aside;
	double resume_at;
};

/* Takes a reference to device. */
struct slot *slot_new(struct scheduler *scheduler, json_t *device);
void slot_free(struct slot *slot);
/* Call when the back end has changed. */
void slot_reopen_speeds(struct slot *slot);

/* Uses a worker that has only scanned so far. */
void slot_adopt(struct slot *slot, struct worker_link *link);

static inline bool slot_is_usable(const struct slot *slot)
{
	return !slot->set_aside && !slot->retired;
}

bool slot_is_nearly_free(const struct slot *slot);
bool slot_wants_work(const struct slot *slot, double now);
/* Takes over the assignment, and starts a worker if need be. */
void slot_assign(struct slot *slot, struct assignment *assignment);

/* Has the worker checkpoint and drop its tasks; it is killed if that takes longer than seconds. */
void slot_stop(struct slot *slot, bool then_exit, double seconds);
/* Kills the worker, and releases its claims. */
void slot_abandon(struct slot *slot);

/* Enforces the deadlines. */
void slot_tick(struct slot *slot, double now);
