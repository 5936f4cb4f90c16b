#include "schedule/blame.h"

#include <inttypes.h>
#include <math.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/text.h"
#include "gpu/device.h"
#include "schedule/party.h"
#include "schedule/roster.h"
#include "worker/inventory.h"

/* A fault does not tell whether the job or the device caused it, so the one that can be replaced is: while other
 * devices are left the job moves to them, and on the last one the next job is tried. If the replacement fails too,
 * the first suspect is cleared. */
enum { STRIKES = 5 };
enum { FAILURES_BEFORE_WIPE = 2 };

#define FIRST_BACK_OFF_SECONDS 0.1
#define DISK_RETRY_SECONDS 1.0
#define FIRST_ROOM_WAIT_SECONDS 1.0
#define SET_ASIDE_SECONDS 900.0

/* Takes over message. */
static void announce(struct slot *slot, char *message)
{
	const struct assignment *task = slot->tasks[0];

	scheduler_announce(slot->scheduler,
			   json_pack("{s:s, s:o, s:O*, s:o*}", "event", "fault", "message", json_lossy_string(message),
				     "device", json_object_get(slot->device, "key"), "exponent",
				     task ? json_integer((json_int_t)task->exponent) : NULL),
			   false);
	free(message);
}

void blame_forgive(struct slot *slot)
{
	slot->set_aside = false;
	slot->failures = 0;
	slot->resume_at = 0;
	scheduler_wake(slot->scheduler);
}

void blame_clear(struct slot *slot, struct queued_job *job)
{
	slot->failures = 0;
	slot->suspect_job = 0;
	job->strikes = 0;
	job->runs_alone = false;
	job->crowded_out &= ~slot->bit;
	if (!job->crowded_out)
		job->room_wait = 0;
	if (slot->scheduler->store_fault)
		log_info("the state directory can be written again");
	free(slot->scheduler->store_fault);
	slot->scheduler->store_fault = NULL;
}

/* Whether another device could take the job. */
static bool has_stand_in(const struct slot *slot, const struct queued_job *job)
{
	VECTOR_FOREACH(other, &slot->scheduler->slots)
		if (slot->device && *other != slot && (*other)->device && slot_is_usable(*other) &&
		    !(job && job->refused_by & (*other)->bit))
			return true;
	return false;
}

static void park(struct slot *slot, struct queued_job *job)
{
	char *reason = xasprintf("%s: %s", slot->name, slot->last_error);

	queue_park(slot->scheduler->queue, job, reason);
	if (slot->scheduler->patient)
		announce(slot, xasprintf("job %" PRIu64 " (%s) is parked until 'perfectctl retry': %s", job->id,
					 text_abbreviate(job->job.text).text, reason));
	free(reason);
	VECTOR_FOREACH(other, &slot->scheduler->slots)
		if ((*other)->set_aside && (*other)->suspect_job == job->id)
			blame_forgive(*other);
}

static void set_aside(struct slot *slot)
{
	struct queued_job *suspect = queue_find(slot->scheduler->queue, slot->suspect_job);

	slot->set_aside = true;
	slot->resume_at = monotonic_seconds() + SET_ASIDE_SECONDS;
	announce(slot, xasprintf("%s keeps failing and is set aside for %s", slot->name,
				 text_duration(SET_ASIDE_SECONDS).text));
	if (suspect && suspect->state == JOB_PARKED && !queued_job_left_config(suspect))
		queue_retry(slot->scheduler->queue, suspect);
}

static void blame_disk(struct slot *slot, struct queued_job *job)
{
	struct scheduler *scheduler = slot->scheduler;

	if (!scheduler->store_fault)
		announce(slot,
			 xasprintf("%s; the last checkpoint stands, and the work is tried again", slot->last_error));
	free(scheduler->store_fault);
	scheduler->store_fault = xstrdup(slot->last_error);
	scheduler->resume_at = monotonic_seconds() + DISK_RETRY_SECONDS;
	if (job && !scheduler->patient && ++job->strikes >= STRIKES)
		park(slot, job);
}

/* The job stays pending, since the memory may come free, and later ones that fit go ahead of it. */
static void wait_for_room(struct slot *slot, struct queued_job *job)
{
	slot->errors++;
	job->crowded_out |= slot->bit;
	job->room_wait = CLAMP(2 * job->room_wait, FIRST_ROOM_WAIT_SECONDS, SET_ASIDE_SECONDS);
	job->room_at = monotonic_seconds() + job->room_wait;
	announce(slot, xasprintf("%s: %s; job %" PRIu64 " is tried there again in %s", slot->name, slot->last_error,
				 job->id, text_duration(job->room_wait).text));
}

static void blame_job_or_device(struct slot *slot, struct queued_job *job)
{
	const bool replaceable = has_stand_in(slot, job);

	announce(slot, xasprintf("%s: %s", slot->name, slot->last_error));
	slot->resume_at = monotonic_seconds() + ldexp(FIRST_BACK_OFF_SECONDS, (int)MIN(slot->failures, STRIKES));
	slot->failures++;
	if (job && !slot->suspect_job)
		slot->suspect_job = job->id;
	if (slot->failures >= (replaceable ? STRIKES : 2 * STRIKES) && (replaceable || slot->scheduler->patient))
		set_aside(slot);
	else if (job && !replaceable && ++job->strikes >= STRIKES)
		park(slot, job);
}

/* PoCL ends the process over a damaged file in its cache, at every start. */
static void wipe_kernel_caches(const char *cache_dir)
{
	char *path = xasprintf("%s/" KERNEL_CACHE_DIRECTORY, cache_dir);

	directory_remove(path);
	free(path);
}

/* GMP runs on the same cores, so it stands in for a CPU device that nobody asked for. It would not for a card. */
static bool host_can_stand_in(const struct slot *slot)
{
	const struct config *config = slot->scheduler->config;

	return inventory_is_cpu(slot->device) && config->backend == BACKEND_AUTO && !config->devices;
}

void blame_failure(struct slot *slot, int error, const char *message)
{
	const struct assignment *task = slot->tasks[0];
	const bool is_shared = task && task->next_member;
	const bool is_refusal = error == ENOTSUP || error == ENOMEM || error == ERANGE || error == EDOM ||
				error == ENOENT || error == EINVAL;
	struct queued_job *job = task && task->job->state == JOB_PENDING ? task->job : NULL;
	char *copy = xstrdup(message);

	free(slot->last_error);
	slot->last_error = copy;
	if (disk_is_full(-error)) {
		blame_disk(slot, job);
	} else if ((is_refusal || error == ENOBUFS) && is_shared) {
		party_break_up(task);
		log_info("%s: %s; its jobs are tried one by one", slot->name, slot->last_error);
	} else if (is_refusal && job) {
		job->refused_by |= slot->bit;
		if (!has_stand_in(slot, job))
			park(slot, job);
	} else if (error == ENOBUFS && job && slot->scheduler->patient) {
		wait_for_room(slot, job);
	} else if (error == ENOEXEC && slot->failures > FAILURES_BEFORE_WIPE && host_can_stand_in(slot)) {
		announce(slot, xasprintf("%s cannot build kernels and is left out; without a device, GMP does the work",
					 slot->name));
		slot->retired = true;
	} else {
		slot->errors++;
		if (is_shared && slot->failures > 0 && error != ENODEV)
			party_break_up(task);
		if ((error == ECHILD || error == ENOEXEC) && slot->device && slot->failures == FAILURES_BEFORE_WIPE)
			wipe_kernel_caches(slot->scheduler->cache_dir);
		if (error == ENODEV && slot->scheduler->patient) { /* No job is to blame, and the card may be gone. */
			roster_scan(slot->scheduler);
			job = NULL;
		}
		blame_job_or_device(slot, job);
	}
	slot_abandon(slot);
}
