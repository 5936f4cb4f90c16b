/* The verbs that look at the devices themselves. They are no daemon, and may call OpenCL. */
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "daemon/directories.h"
#include "daemon/verbs.h"
#include "gpu/gpu.h"
#include "plan/plan.h"
#include "primality/proof_check.h"
#include "search/report.h"
#include "view/result_text.h"
#include "view/status_text.h"
#include "worker/inventory.h"

#define WARM_UP_SECONDS 1.0
#define MEASURE_SECONDS 3.0

struct probe {
	const struct invocation *invocation;
	char scratch[32];
	char *cache_dir;
	struct device_list list;
	json_t *inventory, *chosen;
	size_t missing;
};

static int probe_open(struct probe *probe, const struct invocation *invocation)
{
	*probe = (struct probe){ invocation, P_tmpdir "/perfectd-XXXXXX" };
	if (!mkdtemp(probe->scratch))
		return fail_errno("cannot create %s", probe->scratch);
	probe->cache_dir = directory_for_cache(probe->scratch);
	device_list_scan(probe->cache_dir, &probe->list);
	probe->inventory = inventory_describe(&probe->list);
	probe->chosen = inventory_select(probe->inventory, invocation->config.devices, &probe->missing);
	if (invocation->config.backend == BACKEND_GMP)
		json_array_clear(probe->chosen);
	return 0;
}

static void probe_close(struct probe *probe)
{
	directory_remove(probe->scratch);
	device_list_free(&probe->list);
	json_decref(probe->inventory);
	json_decref(probe->chosen);
	free(probe->cache_dir);
}

static void log_notes(const struct probe *probe)
{
	const json_t *note;
	size_t index;

	json_array_foreach(json_object_get(probe->inventory, "notes"), index, note)
		log_warning("%s", json_string_value(note));
}

enum exit_status verb_devices(struct invocation *invocation)
{
	struct probe probe;
	json_t *device;
	size_t index;

	if (probe_open(&probe, invocation) < 0)
		return verb_failed(EXIT_FAILED);
	json_array_foreach(json_object_get(probe.inventory, "devices"), index, device)
		json_object_set_new(device, "used", json_false());
	json_array_foreach(probe.chosen, index, device)
		json_object_set_new(device, "used", json_true());
	if (invocation->json) {
		json_array_foreach(json_object_get(probe.inventory, "devices"), index, device)
			json_print_line(stdout, device);
		log_notes(&probe);
	} else {
		inventory_print(stdout, probe.inventory);
	}
	probe_close(&probe);
	return probe.missing > 0 ? EXIT_FAILED : EXIT_DONE;
}

/* Returns how many things failed. */
typedef unsigned device_action(const struct probe *probe, const struct task_context *context, const char *name);

static unsigned act_on_device(const struct probe *probe, const json_t *device, device_action *action)
{
	const struct config *config = &probe->invocation->config;
	struct task_context context = { .backend = config->backend, .state_dir = probe->scratch };
	const char *name = json_text_at(device, "name");

	if (gpu_open(&probe->list.devices.items[json_count_at(device, "index")], probe->cache_dir, config->limits,
		     &context.gpu) < 0) {
		log_error("%s: %s", name, failure_text());
		return 1;
	}

	const unsigned failures = action(probe, &context, name);

	gpu_close(context.gpu);
	return failures;
}

static enum exit_status act_on_devices(const struct invocation *invocation, device_action *action, size_t most)
{
	struct probe probe;
	const json_t *device;
	size_t index;

	if (probe_open(&probe, invocation) < 0)
		return verb_failed(EXIT_FAILED);
	log_notes(&probe);

	const enum backend backend = invocation->config.backend;
	size_t failures = probe.missing;

	json_array_foreach(probe.chosen, index, device)
		if (index < most)
			failures += act_on_device(&probe, device, action);
	if (json_array_size(probe.chosen) == 0 && failures == 0)
		failures = backend != BACKEND_AUTO && backend != BACKEND_GMP
				   ? 1
				   : action(&probe, &(struct task_context){ NULL, BACKEND_GMP, probe.scratch },
					    "GMP on the host");
	probe_close(&probe);
	return failures > 0 ? EXIT_FAILED : EXIT_DONE;
}

static unsigned test_stages(const struct probe *probe, const struct task_context *context, const char *name)
{
	unsigned failures = 0;

	for (const struct stage *const *stage = stages; *stage; stage++) {
		if (!(*stage)->task->self_test)
			continue;

		const bool passed = (*stage)->task->self_test(context) >= 0;

		if (probe->invocation->json)
			json_print_new(stdout, json_pack("{s:s, s:s, s:b, s:o*}", "device", name, "stage",
							 (*stage)->label, "passed", passed, "error",
							 passed ? NULL : json_lossy_string(failure_text())));
		else
			printf("%s: %s: %s%s\n", name, (*stage)->label,
			       passed ? "passed" : "FAILED: ", passed ? "" : failure_text());
		fflush(stdout);
		failures += !passed;
	}
	return failures;
}

enum exit_status verb_selftest(struct invocation *invocation)
{
	return act_on_devices(invocation, test_stages, SIZE_MAX);
}

/* Steps for the given time and checkpoints, so that the work counted has been finished and checked. */
static int work_for(const struct task_kind *kind, void *task, double seconds, double *ret_work)
{
	const double deadline = monotonic_seconds() + seconds;
	struct task_progress progress = { 0 };
	struct report report = { 0 };
	int rc;

	do
		rc = kind->step(task);
	while (rc >= 0 && rc != TASK_DONE && monotonic_seconds() < deadline);
	if (rc >= 0)
		rc = kind->checkpoint(task, &report);
	if (rc >= 0)
		kind->progress(task, &progress);
	report_clear(&report);
	*ret_work = progress.work;
	return MIN(rc, 0);
}

static int measure_rate(const struct task_context *context, const struct step *step, double *ret)
{
	const struct task_kind *kind = step->stage->task;
	double before = 0, after = 0;
	void *task;
	int rc = kind->start(context, &step->item, 1, &task);

	if (rc < 0)
		return rc;
	rc = work_for(kind, task, WARM_UP_SECONDS, &before);

	const double began = monotonic_seconds();

	if (rc == 0)
		rc = work_for(kind, task, MEASURE_SECONDS, &after);
	*ret = (after - before) / (monotonic_seconds() - began) * step->stage->rate_scale;
	kind->free(task);
	return rc;
}

static int bench_job(const struct probe *probe, const struct task_context *context, const char *name, const char *text)
{
	struct step step = { 0 };
	struct job job;
	double rate = 0;
	int rc = job_parse(text, false, &job);

	if (rc < 0)
		return rc;
	rc = plan_next(&(struct plan){ &job, 1 }, &(struct facts){ .exponent = job.exponents.items->first }, &step)
		     ? measure_rate(context, &step, &rate)
		     : fail(-EINVAL, "there is nothing to do");
	if (rc == 0 && probe->invocation->json)
		json_print_new(stdout, json_pack("{s:s, s:s, s:f, s:s}", "device", name, "job", text, "rate", rate,
						 "rate_unit", step.stage->rate_unit));
	else if (rc == 0)
		printf("%s: %s: %.*f %s\n", name, text, rate < 100 ? 2 : 0, rate, step.stage->rate_unit);
	fflush(stdout);
	step_clear(&step);
	job_clear(&job);
	return rc;
}

static unsigned bench_jobs(const struct probe *probe, const struct task_context *context, const char *name)
{
	const bool on_gpu = context->gpu && !gpu_device(context->gpu)->is_cpu;
	const char *const jobs[] = { "factor 140000041 bits=76..77",
				     on_gpu ? "prp 136279841 proof=0" : "prp 1257787 proof=0" };
	unsigned failures = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(jobs); i++)
		if (bench_job(probe, context, name, jobs[i]) < 0) {
			log_error("%s: %s: %s", name, jobs[i], failure_text());
			failures++;
		}
	return failures;
}

enum exit_status verb_bench(struct invocation *invocation)
{
	return act_on_devices(invocation, bench_jobs, SIZE_MAX);
}

static unsigned verify_proof(const struct probe *probe, const struct task_context *context, const char *name)
{
	json_t *line;

	(void)name;
	if (proof_check_file(context, probe->invocation->words[0], &line) < 0) {
		log_error("%s", failure_text());
		return 1;
	}
	if (!probe->invocation->json)
		fputs("The proof holds: ", stdout);
	result_print(stdout, line, probe->invocation->json);
	json_decref(line);
	return 0;
}

enum exit_status verb_verify(struct invocation *invocation)
{
	if (invocation->word_count != 1) {
		log_error("verify takes one file, as in: perfectd verify 110527-6.proof");
		return EXIT_BAD_USAGE;
	}
	return act_on_devices(invocation, verify_proof, 1);
}

int probe_first_device(const struct invocation *invocation, struct speeds **ret_speeds, char **ret_name)
{
	struct probe probe;
	const int rc = probe_open(&probe, invocation);

	if (rc < 0)
		return rc;

	const json_t *device = json_array_get(probe.chosen, 0);

	*ret_name = device ? xstrdup(json_text_at(device, "name")) : NULL;
	*ret_speeds = device ? speeds_open(probe.cache_dir, *ret_name, invocation->config.backend,
					   json_count_at(device, "cores"))
			     : NULL;
	probe_close(&probe);
	return 0;
}
