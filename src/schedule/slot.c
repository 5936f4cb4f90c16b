#include "schedule/slot.h"

#include "common/failure.h"
#include "common/json.h"
#include "common/log.h"
#include "schedule/blame.h"
#include "schedule/ledger.h"
#include "schedule/party.h"
#include "worker/wire.h"

#define IDLE_SECONDS 30.0       /* after which a worker exits and so frees its device */
#define QUEUE_AHEAD_SECONDS 2.0 /* a task is queued behind one that is this near its end */

void slot_reopen_speeds(struct slot *slot)
{
	if (!slot->device)
		return;
	speeds_close(slot->speeds);
	slot->speeds = speeds_open(slot->scheduler->cache_dir, json_text_at(slot->device, "name"),
				   slot->scheduler->config->backend, json_count_at(slot->device, "cores"));
}

struct slot *slot_new(struct scheduler *scheduler, json_t *device)
{
	struct slot *slot = xcalloc(1, sizeof(*slot));
	const unsigned index = json_count_at(device, "index");

	slot->scheduler = scheduler;
	slot->device = json_incref(device);
	slot->name = device ? xasprintf("device %u (%s)", index, json_text_at(device, "name")) : xstrdup("the host");
	slot->bit = device ? UINT64_C(2) << index % 63 : 1;
	slot_reopen_speeds(slot);
	return slot;
}

static void drop_first_task(struct slot *slot)
{
	party_release(slot->tasks[0], &slot->scheduler->claims);
	slot->tasks[0] = slot->tasks[1];
	slot->tasks[1] = NULL;
}

static void drop_tasks(struct slot *slot)
{
	while (slot->tasks[0])
		drop_first_task(slot);
	slot->stop_deadline = 0;
	scheduler_wake(slot->scheduler);
}

void slot_abandon(struct slot *slot)
{
	slot->scheduler->untidy |= slot->tasks[0] != NULL;
	worker_link_close(slot->link);
	slot->link = NULL;
	slot->exit_after_stop = false;
	drop_tasks(slot);
}

void slot_free(struct slot *slot)
{
	slot_abandon(slot);
	speeds_close(slot->speeds);
	json_decref(slot->device);
	free(slot->name);
	free(slot->last_error);
	free(slot);
}

static void note_progress(struct slot *slot, struct assignment *task, const json_t *message)
{
	PARTY_FOREACH(member, task) {
		member->fraction = CLAMP(json_real_at(message, "fraction"), 0, 1);
		member->seconds = json_real_at(message, "seconds");
	}
	task->work = json_real_at(message, "work");
	task->exponent = json_count_at(message, "exponent") ?: task->exponent;
	if (task->fraction == 0 || task->seconds <= 0)
		return;
	slot->measured_stage = task->stage;
	slot->work_per_second = task->work / task->seconds;
	slot->exponents_per_second = task->weight * task->fraction / task->seconds;
	if (task->first_fraction == 0) {
		task->first_fraction = task->fraction;
		task->first_seconds = task->seconds;
	}
	speeds_observe(slot->speeds, task->stage, task->exponent,
		       party_host_seconds(task) * (task->fraction - task->first_fraction),
		       task->seconds - task->first_seconds);
}

static int commit_report(struct slot *slot, struct assignment *task, const struct report *report)
{
	json_t *events = json_array(), *event;
	size_t index;
	const int rc = ledger_commit(slot->scheduler->queue, task, report, events);

	json_array_foreach(events, index, event)
		scheduler_announce(slot->scheduler, json_incref(event),
				   task->job->estimate > 100 || is_listing_id(task->exponent));
	json_decref(events);
	if (rc == 0) {
		task->fruitful = true;
		PARTY_FOREACH(member, task)
			blame_clear(slot, member->job);
	}
	return rc;
}

/* A report that cannot be committed ends its worker, since the next one would build on it. */
static void take_report(struct slot *slot, struct assignment *task, const json_t *message)
{
	const bool done = json_is_true(json_object_get(message, "done"));
	struct report report = { 0 };
	int rc = wire_to_report(json_object_get(message, "report"), &report);

	if (rc == 0 && report.spans.count + report.factors.count + report.states.count + report.outcomes.count > 0)
		rc = commit_report(slot, task, &report);
	report_clear(&report);
	if (rc == 0 && done && !task->fruitful)
		rc = fail(-EIO, "a task ended without any result");
	if (rc < 0)
		blame_failure(slot, -rc, failure_text());
	else if (done)
		drop_first_task(slot);
	scheduler_wake(slot->scheduler);
}

static void on_message(void *userdata, json_t *message)
{
	struct slot *slot = userdata;
	struct assignment *task = slot->tasks[0];
	const char *type = json_text_at(message, "type");

	if (strcmp(type, "failed") == 0) {
		blame_failure(slot, json_count_at(message, "id") ? (int)json_count_at(message, "code") : ENODEV,
			      json_text_at(message, "message"));
	} else if (strcmp(type, "stopped") == 0) {
		drop_tasks(slot);
		if (slot->exit_after_stop)
			slot_abandon(slot);
	} else if (task && task->id == json_count_at(message, "id")) {
		note_progress(slot, task, message);
		if (strcmp(type, "report") == 0)
			take_report(slot, task, message);
	}
}

static void on_lost(void *userdata, const char *reason)
{
	blame_failure(userdata, ECHILD, reason);
}

void slot_adopt(struct slot *slot, struct worker_link *link)
{
	const struct config *config = slot->scheduler->config;

	slot->link = link;
	worker_link_set_handlers(link, (struct worker_handlers){ on_message, on_lost, slot });
	worker_link_send(link, json_pack("{s:s, s:O*, s:i, s:o, s:o, s:f, s:f}", "type", "open", "device",
					 json_object_get(slot->device, "key"), "backend",
					 slot->device ? config->backend : BACKEND_GMP, "limits",
					 wire_from_limits(config->limits), "state_dir",
					 json_string_nocheck(store_directory(slot->scheduler->queue->store)),
					 "checkpoint_seconds", config->checkpoint_seconds, "proof_disk_gb",
					 config->proof_disk_gb));
}

bool slot_is_nearly_free(const struct slot *slot)
{
	const struct assignment *task = slot->tasks[1] ?: slot->tasks[0];

	return !task || party_host_seconds(task) * (1 - task->fraction) <
				QUEUE_AHEAD_SECONDS * speeds_speedup(slot->speeds, task->stage, task->exponent);
}

bool slot_wants_work(const struct slot *slot, double now)
{
	return slot_is_usable(slot) && slot->stop_deadline == 0 && now >= slot->resume_at && !slot->tasks[1] &&
	       slot_is_nearly_free(slot);
}

void slot_assign(struct slot *slot, struct assignment *assignment)
{
	struct scheduler *scheduler = slot->scheduler;
	struct worker_link *link;

	assignment->id = ++scheduler->next_assignment_id;
	party_claim(assignment, &scheduler->claims);
	slot->tasks[slot->tasks[0] != NULL] = assignment;
	if (!slot->link) {
		const int rc =
			worker_link_open(scheduler->event, scheduler->cache_dir, (struct worker_handlers){ 0 }, &link);

		if (rc < 0) {
			blame_failure(slot, EAGAIN, failure_text());
			return;
		}
		slot_adopt(slot, link);
		if (!slot->device && !scheduler->patient && assignment->id == 1)
			log_info("using GMP on the host");
	}
	if (!slot->tasks[1])
		worker_link_reset_silence(slot->link);
	worker_link_send(slot->link, party_message(assignment));
}

void slot_stop(struct slot *slot, bool then_exit, double seconds)
{
	const double deadline = monotonic_seconds() + seconds;

	/* A task that has not been heard of is still building its kernels, and has nothing to save. */
	if (then_exit && (!slot->tasks[0] || slot->tasks[0]->seconds == 0))
		slot_abandon(slot);
	if (!slot->tasks[0])
		return;
	if (slot->stop_deadline == 0)
		worker_link_send(slot->link, json_pack("{s:s}", "type", "stop"));
	slot->stop_deadline = slot->stop_deadline > 0 ? MIN(slot->stop_deadline, deadline) : deadline;
	slot->exit_after_stop |= then_exit;
}

void slot_tick(struct slot *slot, double now)
{
	const double stall_seconds = slot->scheduler->config->stall_seconds;

	if (slot->set_aside && now >= slot->resume_at)
		blame_forgive(slot);
	if (!slot->link)
		return;
	if (slot->tasks[0] && worker_link_silence(slot->link) > stall_seconds)
		blame_failure(slot, ETIMEDOUT, "the worker hangs: it gave no sign of life within stall_seconds");
	else if (slot->stop_deadline > 0 ? now >= slot->stop_deadline
					 : !slot->tasks[0] && worker_link_silence(slot->link) > IDLE_SECONDS)
		slot_abandon(slot);
}
