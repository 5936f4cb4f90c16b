#include "worker/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/channel.h"
#include "common/failure.h"
#include "gpu/gpu.h"
#include "plan/stage.h"
#include "worker/inventory.h"
#include "worker/wire.h"

#define PROGRESS_SECONDS 0.2
#define DEFAULT_CHECKPOINT_SECONDS 60.0
#define CHECKPOINT_BYTES_A_DAY 10e9

struct worker {
	struct channel channel;
	const char *cache_dir;
	struct device_list list;
	json_t *inventory; /* NULL until the scan */
	json_t *settings;
	struct task_context context;
	json_t *tasks; /* those that wait */
	bool stop;
};

struct running_task {
	const struct task_kind *kind;
	void *task;
	json_int_t id;
	double started, last_progress, last_checkpoint;
};

static _Noreturn void give_up(struct worker *worker, json_int_t id, int code)
{
	channel_send(&worker->channel, json_pack("{s:s, s:I, s:i, s:o}", "type", "failed", "id", id, "code", -code,
						 "message", json_lossy_string(failure_text())));
	_exit(EXIT_FAILURE); /* A driver in trouble may never return from its exit handlers. */
}

static void tell(struct worker *worker, const char *type, json_t *message)
{
	json_object_set_new(message, "type", json_string(type));
	if (channel_send(&worker->channel, message) < 0)
		_exit(EXIT_SUCCESS);
}

static void scan(struct worker *worker)
{
	if (worker->inventory)
		return;
	device_list_scan(worker->cache_dir, &worker->list);
	worker->inventory = inventory_describe(&worker->list);
}

static int open_device(struct worker *worker, json_t *settings)
{
	const json_t *key = json_object_get(settings, "device"), *device;
	size_t index;

	worker->settings = json_incref(settings);
	worker->context.backend = (enum backend)json_count_at(settings, "backend");
	worker->context.state_dir = json_text_at(settings, "state_dir");
	worker->context.proof_disk_bytes = json_real_at(settings, "proof_disk_gb") * 1e9;
	if (!key)
		return 0;
	scan(worker);
	json_array_foreach(json_object_get(worker->inventory, "devices"), index, device)
		if (json_equal(json_object_get(device, "key"), key))
			return gpu_open(&worker->list.devices.items[index], worker->cache_dir,
					wire_to_limits(json_object_get(settings, "limits")), &worker->context.gpu);
	return fail(-ENODEV, "OpenCL no longer offers this device");
}

static void obey(struct worker *worker, json_t *message)
{
	const char *type = json_text_at(message, "type");

	if (strcmp(type, "scan") == 0) {
		scan(worker);
		tell(worker, "devices", json_copy(worker->inventory));
	} else if (strcmp(type, "open") == 0) {
		const int rc = open_device(worker, message);

		if (rc < 0)
			give_up(worker, 0, rc);
	} else if (strcmp(type, "task") == 0) {
		json_array_append(worker->tasks, message);
	} else if (strcmp(type, "stop") == 0) {
		worker->stop = true;
	}
}

static bool listen_once(struct worker *worker, int timeout_ms)
{
	json_t *message;
	const int rc = channel_receive(&worker->channel, timeout_ms, &message);

	if (rc < 0)
		_exit(EXIT_SUCCESS);
	if (rc > 0) {
		obey(worker, message);
		json_decref(message);
	}
	return rc > 0;
}

static json_t *progress_message(struct running_task *running, const struct task_progress *progress)
{
	running->last_progress = monotonic_seconds();
	return json_pack("{s:I, s:o*, s:I, s:o*, s:f}", "id", running->id, "fraction", json_real(progress->fraction),
			 "exponent", (json_int_t)progress->exponent, "work", json_real(progress->work), "seconds",
			 running->last_progress - running->started);
}

static int checkpoint(struct worker *worker, struct running_task *running, bool done)
{
	struct task_progress progress = { 0 };
	struct report report = { 0 };
	const int rc = running->kind->checkpoint(running->task, &report);

	if (rc >= 0) {
		running->kind->progress(running->task, &progress);

		json_t *message = progress_message(running, &progress);

		json_object_set_new(message, "report", wire_from_report(&report));
		json_object_set_new(message, "done", json_boolean(done));
		tell(worker, "report", message);
	}
	report_clear(&report);
	running->last_checkpoint = monotonic_seconds();
	return rc;
}

double checkpoint_interval(double configured, size_t bytes)
{
	return configured > 0 ? configured
			      : MAX(DEFAULT_CHECKPOINT_SECONDS, (double)bytes * 86400 / CHECKPOINT_BYTES_A_DAY);
}

static int drive(struct worker *worker, struct running_task *running)
{
	for (;;) {
		const int status = running->kind->step(running->task);
		struct task_progress progress = { 0 };

		if (status < 0)
			return status;
		while (listen_once(worker, 0))
			;
		if (status == TASK_DONE || worker->stop)
			return checkpoint(worker, running, status == TASK_DONE);
		running->kind->progress(running->task, &progress);

		const double now = monotonic_seconds();
		const double interval = checkpoint_interval(json_real_at(worker->settings, "checkpoint_seconds"),
							    progress.checkpoint_bytes);
		int rc = 0;

		if (status == TASK_WANTS_CHECKPOINT || now - running->last_checkpoint >= interval)
			rc = checkpoint(worker, running, false);
		else if (now - running->last_progress >= PROGRESS_SECONDS)
			tell(worker, "progress", progress_message(running, &progress));
		if (rc < 0)
			return rc;
	}
}

static void run_task(struct worker *worker, const json_t *message)
{
	const json_t *entries = json_object_get(message, "items");
	const size_t count = json_array_size(entries);
	struct task_item *items = xcalloc(count, sizeof(*items));
	struct running_task running = {
		.kind = stage_by_name(json_text_at(message, "stage"))->task,
		.id = (json_int_t)json_count_at(message, "id"),
	};
	int rc = 0;

	for (size_t i = 0; i < count && rc == 0; i++)
		rc = wire_to_item(json_array_get(entries, i), &items[i]);
	if (rc == 0)
		rc = running.kind->start(&worker->context, items, count, &running.task);
	running.started = running.last_checkpoint = monotonic_seconds();
	if (rc >= 0)
		rc = drive(worker, &running);
	if (rc < 0)
		give_up(worker, running.id, rc);
	running.kind->free(running.task);
	free(items);
}

_Noreturn void worker_main(const char *cache_dir)
{
	struct worker worker = {
		.channel = { .fd = WORKER_FD, .line_limit = WORKER_LINE_LIMIT },
		.cache_dir = cache_dir,
		.tasks = json_array(),
	};

	/* The signals that stop the daemon arrive here blocked, and stay so: it decides when a worker ends. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "perfectd-worker");
	fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC);
	for (;;) {
		if (worker.stop) {
			worker.stop = false;
			json_array_clear(worker.tasks);
			tell(&worker, "stopped", json_object());
		}

		json_t *next = json_incref(json_array_get(worker.tasks, 0));

		if (next) {
			json_array_remove(worker.tasks, 0);
			run_task(&worker, next);
			json_decref(next);
		} else {
			listen_once(&worker, -1);
		}
	}
}
