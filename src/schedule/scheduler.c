#include "schedule/scheduler.h"

#include <math.h>

#include "common/failure.h"
#include "common/json.h"
#include "common/log.h"
#include "schedule/blame.h"
#include "schedule/listing_files.h"
#include "schedule/party.h"
#include "schedule/residue_files.h"
#include "schedule/roster.h"

enum {
	TICK_MICROSECONDS = 250000,
	JOBS_IN_VIEW = 32, /* so that a turn of the loop does not grow with the queue; parties are extra */
};

/* About what it costs to start a device and test it. Smaller jobs stay on the host until they add up to this much;
 * from then on the devices take them too, unless a task would cost more than it saves. */
#define HOST_LIMIT_SECONDS 0.5
#define TASK_OVERHEAD_SECONDS 0.002
#define LONG_TASK_SECONDS 60.0
#define STOP_SECONDS 30.0
#define PRUNE_SECONDS 10.0
#define SHUTDOWN_SECONDS 2.25
#define REAP_SECONDS 0.4 /* so that a device is free when we are gone, and the workers' time counts as ours */

void scheduler_announce(struct scheduler *scheduler, json_t *event, bool in_sweep)
{
	const char *kind = json_text_at(event, "event");

	scheduler->factors_found += strcmp(kind, "factor") == 0;
	scheduler->faults += strcmp(kind, "fault") == 0;
	scheduler->primes_found += strcmp(kind, "prime") == 0;
	scheduler->listener.event(scheduler->listener.userdata, event, in_sweep);
	json_decref(event);
}

void scheduler_wake(struct scheduler *scheduler)
{
	sd_event_source_set_enabled(scheduler->dispatch, SD_EVENT_ONESHOT);
}

static void advance_jobs(struct scheduler *scheduler)
{
	struct queued_job *job = TAILQ_FIRST(&scheduler->queue->chains[JOB_PENDING]), *next;
	const size_t pending = scheduler->queue->counts[JOB_PENDING];

	for (unsigned seen = 0; job && seen < JOBS_IN_VIEW; job = next) {
		const int rc = assignment_advance(scheduler->queue->facts, job);

		next = TAILQ_NEXT(job, link);
		seen += !job->in_party;
		if (rc < 0)
			queue_park(scheduler->queue, job, failure_text());
		else if (job->cursor == UINT64_MAX)
			queue_finish(scheduler->queue, job);
		if (rc != 0 || job->cursor == UINT64_MAX)
			scheduler_wake(scheduler);
		if (rc > 0)
			break;
	}
	if (scheduler->queue->counts[JOB_PENDING] < pending)
		queue_commit_finished(scheduler->queue);
	if (scheduler->queue->counts[JOB_PENDING] == 0) {
		scheduler->host_seconds = 0;
		free(scheduler->store_fault);
		scheduler->store_fault = NULL;
	}
}

static struct appetite appetite_of(const struct scheduler *scheduler, const struct slot *slot)
{
	const struct config *config = scheduler->config;
	struct appetite appetite = {
		.on_host = !slot->device,
		.on_card = slot->device && strcmp(json_text_at(slot->device, "kind"), "gpu") == 0,
		.speeds = slot->speeds,
		.state_dir = config->state_dir,
		.proof_disk_bytes = config->proof_disk_gb * 1e9,
	};

	VECTOR_FOREACH(other, &scheduler->slots)
		if ((*other)->device && slot_is_usable(*other)) {
			appetite.speeds = appetite.speeds ?: (*other)->speeds;
			appetite.devices++;
		}
	if (appetite.on_host)
		appetite.devices = 1;
	if (roster_host_does_all(scheduler))
		appetite.host_limit_seconds = INFINITY;
	else if (config->backend == BACKEND_AUTO && !config->devices)
		appetite.host_limit_seconds = appetite.on_host || scheduler->host_seconds < HOST_LIMIT_SECONDS
						      ? HOST_LIMIT_SECONDS
						      : TASK_OVERHEAD_SECONDS;
	return appetite;
}

static void seek_device(struct scheduler *scheduler, struct queued_job *job)
{
	if (!scheduler->inventory) {
		roster_scan(scheduler);
	} else if (scheduler->slots.count == 1 && !scheduler->patient) {
		queue_park(scheduler->queue, job, "it needs an OpenCL device");
		scheduler_wake(scheduler);
	}
}

/* The slot's next work from the jobs with a priority above the given one, up to the job `end`, or NULL. */
static struct assignment *find_work(struct scheduler *scheduler, const struct slot *slot, unsigned above_priority,
				    const struct queued_job *end)
{
	const struct appetite appetite = appetite_of(scheduler, slot);
	struct queued_job *job = TAILQ_FIRST(&scheduler->queue->chains[JOB_PENDING]), *next;
	struct gathering found = { 0 };

	for (unsigned seen = 0; job && job != end && seen < JOBS_IN_VIEW && queued_job_priority(job) > above_priority;
	     job = next) {
		next = TAILQ_NEXT(job, link);
		seen += !job->in_party;
		if (job->in_party || !queued_job_suits(job, slot->bit))
			continue;
		if (assignment_gather(scheduler->queue->facts, job, &scheduler->claims, &appetite, &found) < 0)
			queue_park(scheduler->queue, job, failure_text());
		else if (found.other_work && appetite.on_host)
			seek_device(scheduler, job);
		if (found.cut_short)
			scheduler_wake(scheduler);
		if (found.assignment || found.cut_short)
			break;
	}
	return found.assignment;
}

/* A task may start while earlier work is between two stages. If it is a long one, it then gives way to the next stage:
 * or a proof, and with it a result, would wait for a whole test. */
static bool should_yield(struct scheduler *scheduler, const struct slot *slot)
{
	const struct assignment *task = slot->tasks[0];
	const struct queued_job *job = task->job;
	const bool is_long = job->state == JOB_PENDING &&
			     party_host_seconds(task) * (1 - task->fraction) >
				     LONG_TASK_SECONDS * speeds_speedup(slot->speeds, task->stage, task->exponent);
	const uint64_t first = task->steps.items->item.exponent;
	const bool has_earlier_exponents = !task->stage->by_range && job->cursor < first;
	struct assignment *other =
		is_long ? find_work(scheduler, slot, 0, has_earlier_exponents ? TAILQ_NEXT(job, link) : job)
			: find_work(scheduler, slot, queued_job_priority(job), NULL);
	const bool is_earlier = other && (other->job != job || other->exponent < first);

	if (other)
		assignment_free(other);
	return is_earlier;
}

/* One worker yields at a time, since the urgent work may be enough for only one. */
static void preempt(struct scheduler *scheduler)
{
	VECTOR_FOREACH(slot, &scheduler->slots)
		if ((*slot)->stop_deadline > 0)
			return;
	VECTOR_FOREACH(slot, &scheduler->slots)
		if ((*slot)->tasks[0] && should_yield(scheduler, *slot)) {
			slot_stop(*slot, false, STOP_SECONDS);
			return;
		}
}

static void invite_neighbours(struct scheduler *scheduler, const struct slot *slot, struct assignment *lead)
{
	const struct appetite appetite = appetite_of(scheduler, slot);
	struct invitation invitation = { scheduler->queue->facts, &scheduler->claims, &appetite, slot->bit };

	VECTOR_FOREACH(other, &scheduler->slots)
		invitation.rivals += slot->device && *other != slot && (*other)->device && slot_is_usable(*other) &&
				     slot_is_nearly_free(*other);
	party_invite(lead, &invitation);
}

static void hand_out(struct scheduler *scheduler, size_t depth, double now)
{
	for (size_t i = 0; i < scheduler->slots.count; i++) {
		struct slot *slot = scheduler->slots.items[i];

		if (!slot_wants_work(slot, now) || (depth == 0 && slot->tasks[0]))
			continue;

		struct assignment *assignment = find_work(scheduler, slot, 0, NULL);

		if (!assignment)
			continue;
		invite_neighbours(scheduler, slot, assignment);
		if (!slot->device && !assignment->stage->host_only)
			scheduler->host_seconds += party_host_seconds(assignment);
		slot_assign(slot, assignment);
	}
	if (scheduler->host_seconds >= HOST_LIMIT_SECONDS && !scheduler->inventory &&
	    scheduler->queue->counts[JOB_PENDING] > 1)
		roster_scan(scheduler);
}

static void cancel_unwanted(struct scheduler *scheduler)
{
	bool is_leaving = false;

	VECTOR_FOREACH(slot, &scheduler->slots) {
		const struct assignment *task = (*slot)->tasks[0];

		if (task && party_is_unwanted(task))
			slot_stop(*slot, false, STOP_SECONDS);
		PARTY_FOREACH(member, task)
			is_leaving |= member->job->state == JOB_REMOVED;
	}
	if (scheduler->untidy && !is_leaving)
		residue_files_sweep(scheduler->queue->store, &scheduler->claims);
	scheduler->untidy = is_leaving;
}

/* A timer that is always due. A deferred source that wakes itself would go ahead of every client and signal. */
static int on_dispatch(sd_event_source *source, uint64_t due, void *userdata)
{
	struct scheduler *scheduler = userdata;
	const double now = monotonic_seconds();

	(void)source, (void)due;
	advance_jobs(scheduler);
	cancel_unwanted(scheduler);
	if (!scheduler->paused && !scheduler->stopping && now >= scheduler->resume_at) {
		for (size_t depth = 0; depth < SLOT_DEPTH; depth++) /* idle workers first */
			hand_out(scheduler, depth, now);
		preempt(scheduler);
	}
	scheduler->listener.changed(scheduler->listener.userdata);
	return 0;
}

static void prune_listings(struct scheduler *scheduler)
{
	if (!scheduler->queue || !scheduler->queue->listing_left)
		return;
	listing_files_prune(scheduler->queue->store);
	scheduler->queue->listing_left = false;
	scheduler->prune_at = monotonic_seconds() + PRUNE_SECONDS;
}

static int on_tick(sd_event_source *source, uint64_t due, void *userdata)
{
	struct scheduler *scheduler = userdata;
	const double now = monotonic_seconds();

	(void)due;
	VECTOR_FOREACH(slot, &scheduler->slots)
		slot_tick(*slot, now);
	roster_tick(scheduler, now);
	worker_links_reap(0);
	if (now >= scheduler->prune_at)
		prune_listings(scheduler);
	scheduler_wake(scheduler);
	sd_event_source_set_time(source, (uint64_t)(now * 1e6) + TICK_MICROSECONDS);
	return 0;
}

int scheduler_start(struct scheduler *scheduler)
{
	TAILQ_INIT(&scheduler->claims);
	*vector_push(&scheduler->slots) = slot_new(scheduler, NULL);
	scheduler->untidy = true;
	if (sd_event_add_time(scheduler->event, &scheduler->dispatch, CLOCK_MONOTONIC, 0, 1, on_dispatch, scheduler) <
		    0 ||
	    sd_event_add_time(scheduler->event, &scheduler->tick, CLOCK_MONOTONIC, 0, 1000, on_tick, scheduler) < 0 ||
	    sd_event_source_set_enabled(scheduler->tick, SD_EVENT_ON) < 0)
		return fail(-ENOMEM, "cannot start the scheduler");
	if (scheduler->patient)
		roster_scan(scheduler);
	return 0;
}

void scheduler_close(struct scheduler *scheduler)
{
	VECTOR_FOREACH(slot, &scheduler->slots)
		slot_free(*slot);
	vector_free(&scheduler->slots);
	worker_link_close(scheduler->scanner);
	worker_links_reap(REAP_SECONDS);
	prune_listings(scheduler);
	sd_event_source_disable_unref(scheduler->tick);
	sd_event_source_disable_unref(scheduler->dispatch);
	json_decref(scheduler->inventory);
	free(scheduler->store_fault);
}

static void stop_workers(struct scheduler *scheduler, double seconds)
{
	VECTOR_FOREACH(slot, &scheduler->slots)
		slot_stop(*slot, true, seconds);
	scheduler_wake(scheduler);
}

void scheduler_forgive(struct scheduler *scheduler)
{
	VECTOR_FOREACH(slot, &scheduler->slots)
		blame_forgive(*slot);
}

static bool same_for_workers(const struct config *a, const struct config *b)
{
	return a->backend == b->backend && a->checkpoint_seconds == b->checkpoint_seconds &&
	       a->proof_disk_gb == b->proof_disk_gb && a->limits.streams == b->limits.streams &&
	       a->limits.kernel_ms == b->limits.kernel_ms && a->limits.duty_percent == b->limits.duty_percent &&
	       a->limits.memory_percent == b->limits.memory_percent;
}

void scheduler_reconfigure(struct scheduler *scheduler, const struct config *previous)
{
	struct queue *queue = scheduler->queue;

	if (!same_for_workers(scheduler->config, previous)) {
		stop_workers(scheduler, STOP_SECONDS);
		VECTOR_FOREACH(slot, &scheduler->slots)
			slot_reopen_speeds(*slot);
		for (struct queued_job *job; (job = queue_first_to_retry(queue)) && queue_retry(queue, job) == 0;)
			;
	}
	scheduler_forgive(scheduler);
	roster_scan(scheduler);
}

void scheduler_pause(struct scheduler *scheduler, bool paused)
{
	scheduler->paused = paused;
	if (paused)
		stop_workers(scheduler, STOP_SECONDS);
	scheduler_wake(scheduler);
}

void scheduler_stop(struct scheduler *scheduler)
{
	scheduler->stopping = true;
	worker_link_close(scheduler->scanner);
	scheduler->scanner = NULL;
	stop_workers(scheduler, SHUTDOWN_SECONDS);
}

bool scheduler_is_quiet(const struct scheduler *scheduler)
{
	return TAILQ_EMPTY(&scheduler->claims);
}
