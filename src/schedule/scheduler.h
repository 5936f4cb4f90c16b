/* scheduler.h - keeps the workers busy with the queue, and commits what they report. It never calls OpenCL. */
#pragma once
#include <systemd/sd-event.h>

#include "config/config.h"
#include "schedule/assignment.h"

struct scheduler_listener {
	/* A job has moved on, or a quarter of a second has passed. */
	void (*changed)(void *userdata);
	/* An object whose "event" is "factor", "probable prime", "prime" or "fault". in_sweep: many more of its kind
	 * may follow. */
	void (*event)(void *userdata, json_t *event, bool in_sweep);
	void *userdata;
};

struct scheduler {
	sd_event *event;
	struct queue *queue;
	const struct config *config;
	const char *cache_dir;
	struct scheduler_listener listener;
	/* A service waits out a missing card or a full disk; a single run gives up. */
	bool patient;

	VECTOR(struct slot *) slots; /* the host first, then the devices */
	struct claims claims;
	uint64_t next_assignment_id;
	double host_seconds; /* of work that a device could have had, since the queue was last empty */

	json_t *inventory; /* NULL until the devices have been scanned */
	struct worker_link *scanner;
	bool devices_missing;
	double rescan_at;

	bool paused, stopping;
	char *store_fault; /* why the last commit failed; NULL if it did not */
	double resume_at;
	double prune_at;
	bool untidy; /* residue files may have been orphaned */

	uint64_t factors_found, primes_found, faults;
	sd_event_source *tick, *dispatch;
};

/* The first six members are set, and the rest zero. */
int scheduler_start(struct scheduler *scheduler);
void scheduler_close(struct scheduler *scheduler);

/* Call after any change to the queue. */
void scheduler_wake(struct scheduler *scheduler);

/* Call after *config has changed from previous. Scans the devices again, and gives what has failed a new chance. */
void scheduler_reconfigure(struct scheduler *scheduler, const struct config *previous);
/* Puts the devices that were set aside back into use. */
void scheduler_forgive(struct scheduler *scheduler);

/* Pausing has every worker checkpoint and exit, which frees its device. */
void scheduler_pause(struct scheduler *scheduler, bool paused);

/* Begins a shutdown, which is over within 2.5 s, once scheduler_is_quiet. */
void scheduler_stop(struct scheduler *scheduler);
bool scheduler_is_quiet(const struct scheduler *scheduler);

/* Counts an event and tells the listener. Takes the reference. */
void scheduler_announce(struct scheduler *scheduler, json_t *event, bool in_sweep);
