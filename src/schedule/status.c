#include "schedule/status.h"

#include "common/json.h"
#include "common/text.h"
#include "schedule/party.h"
#include "schedule/slot.h"

/* In exponents. The pieces of one exponent overlap in what they leave over, and the newest knows best. */
static double work_left(const struct scheduler *scheduler, const struct queued_job *job)
{
	double left = (double)job->window.count + exponent_set_estimate(&job->job.exponents, job->walk.next);
	const struct assignment *claim, *newer;

	TAILQ_FOREACH(claim, &scheduler->claims, link) {
		if (claim->job != job)
			continue;
		newer = TAILQ_NEXT(claim, link);
		while (newer && (newer->job != job || !assignment_step(newer, claim->exponent)))
			newer = TAILQ_NEXT(newer, link);
		left += claim->weight * (1 - claim->fraction);
		for (size_t i = 0; !newer && i < claim->steps.count; i++)
			if (claim->steps.items[i].item.exponent >= job->cursor)
				left -= 1 - claim->left_over;
	}
	return MAX(left, 0);
}

static bool is_measured(const struct slot *slot)
{
	return slot->tasks[0] && slot->tasks[0]->stage == slot->measured_stage && slot->exponents_per_second > 0;
}

static void add_job_progress(json_t *status, const struct scheduler *scheduler, const struct queued_job *job)
{
	const double left = job->state == JOB_DONE ? 0 : work_left(scheduler, job);
	double exponents_per_second = 0;

	VECTOR_FOREACH(slot, &scheduler->slots)
		PARTY_FOREACH(member, (*slot)->tasks[0])
			if (member->job == job && is_measured(*slot))
				exponents_per_second +=
					(*slot)->exponents_per_second * member->weight / (*slot)->tasks[0]->weight;
	json_object_set_new(status, "fraction", json_real(left > 0 ? MAX(1 - left / job->estimate, 0) : 1));
	if (exponents_per_second > 0)
		json_object_set_new(status, "eta_seconds", json_real(left / exponents_per_second));
}

static json_t *short_text_of(const struct queued_job *job)
{
	enum { TEXT_MAX = 200 };

	return json_sprintf("%.*s%s", TEXT_MAX, job->job.text,
			    strnlen(job->job.text, TEXT_MAX + 1) > TEXT_MAX ? "..." : "");
}

json_t *status_of_job(const struct scheduler *scheduler, const struct queued_job *job)
{
	const char *state = job_state_names[job->state];
	const struct assignment *claim;

	TAILQ_FOREACH(claim, &scheduler->claims, link)
		if (claim->job == job && job->state == JOB_PENDING)
			state = "running";

	json_t *status =
		json_pack("{s:I, s:o, s:s, s:s, s:i, s:o*}", "id", (json_int_t)job->id, "job", short_text_of(job),
			  "state", state, "origin", job_origin_names[job->origin], "priority", queued_job_priority(job),
			  "reason", job->state == JOB_PARKED ? json_lossy_string(job->reason) : NULL);

	add_job_progress(status, scheduler, job);
	return status;
}

static const char *state_of_slot(const struct slot *slot)
{
	if (slot->tasks[0])
		return slot->tasks[0]->seconds > 0 ? "running" : "starting";
	if (slot->set_aside)
		return "set aside";
	if (slot->scheduler->paused)
		return "paused";
	return monotonic_seconds() < slot->resume_at ? "recovering" : "idle";
}

static json_t *status_of_slot(const struct slot *slot)
{
	const struct assignment *task = slot->tasks[0];
	json_t *status =
		slot->device ? json_copy(slot->device)
			     : json_pack("{s:s, s:s, s:s}", "key", "host", "name", "GMP on the host", "kind", "host");

	json_object_update_new(status, json_pack("{s:s, s:I, s:o*}", "state", state_of_slot(slot), "errors",
						 (json_int_t)slot->errors, "last_error",
						 slot->errors > 0 ? json_lossy_string(slot->last_error) : NULL));
	if (!task)
		return status;

	const struct queued_job *job = party_find(task, task->exponent).job ?: task->job;

	json_object_update_new(status, json_pack("{s:I, s:o, s:s}", "job_id", (json_int_t)job->id, "job",
						 short_text_of(job), "stage", task->stage->label));
	if (!is_listing_id(task->exponent))
		json_object_set_new(status, "exponent", json_integer((json_int_t)task->exponent));
	add_job_progress(status, slot->scheduler, job);
	if (is_measured(slot))
		json_object_update_new(status,
				       json_pack("{s:f, s:s}", "rate", slot->work_per_second * task->stage->rate_scale,
						 "rate_unit", task->stage->rate_unit));
	return status;
}

static const char *state_of_service(const struct scheduler *scheduler)
{
	if (scheduler->stopping)
		return "stopping";
	if (scheduler->paused)
		return "paused";
	if (scheduler->store_fault)
		return "stalled";
	if (!scheduler_is_quiet(scheduler))
		return "running";
	return scheduler->queue->counts[JOB_PENDING] > 0 ? "waiting" : "idle";
}

json_t *status_of_service(const struct scheduler *scheduler)
{
	const size_t *counts = scheduler->queue->counts;
	json_t *devices = json_array(), *notes = json_array();

	for (size_t i = 1; i <= scheduler->slots.count; i++) /* the host comes last */
		json_array_append_new(devices, status_of_slot(scheduler->slots.items[i % scheduler->slots.count]));
	if (scheduler->store_fault)
		json_array_append_new(notes, json_lossy_string(scheduler->store_fault));
	json_array_extend(notes, json_object_get(scheduler->inventory, "notes"));
	return json_pack("{s:s, s:s, s:s, s:o, s:o, s:{s:I, s:I, s:I}, s:{s:I, s:I, s:I}}", "version", PACKAGE_VERSION,
			 "state", state_of_service(scheduler), "backend", backend_name(scheduler->config->backend),
			 "notes", notes, "devices", devices, "jobs", "pending", (json_int_t)counts[JOB_PENDING],
			 "parked", (json_int_t)counts[JOB_PARKED], "done", (json_int_t)counts[JOB_DONE], "since_start",
			 "factors", (json_int_t)scheduler->factors_found, "primes", (json_int_t)scheduler->primes_found,
			 "faults", (json_int_t)scheduler->faults);
}
