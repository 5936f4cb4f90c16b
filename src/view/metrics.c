#include "view/metrics.h"

#include "common/json.h"

static void print_heading(FILE *out, const char *name, const char *help)
{
	const size_t length = strlen(name);
	const bool counts = length > strlen("_total") && strcmp(name + length - strlen("_total"), "_total") == 0;

	fprintf(out, "# HELP perfectd_%s %s\n# TYPE perfectd_%s %s\n", name, help, name, counts ? "counter" : "gauge");
}

static void print_label(FILE *out, char before, const char *name, const char *value)
{
	fprintf(out, "%c%s=\"", before, name);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			fputc('\\', out);
		fputc(*value == '\n' ? 'n' : *value, out);
	}
	fputc('"', out);
}

static void print_states(FILE *out, const json_t *status)
{
	static const char *const states[] = { "idle", "waiting", "running", "paused", "stalled", "stopping" };
	const char *state;
	json_t *count;

	print_heading(out, "state", "1 for the state that the service is in.");
	for (size_t i = 0; i < ARRAY_LENGTH(states); i++)
		fprintf(out, "perfectd_state{state=\"%s\"} %d\n", states[i],
			strcmp(json_text_at(status, "state"), states[i]) == 0);
	print_heading(out, "jobs", "Jobs in the queue.");
	json_object_foreach(json_object_get(status, "jobs"), state, count)
		fprintf(out, "perfectd_jobs{state=\"%s\"} %lld\n", state, json_integer_value(count));
}

static const struct metric {
	const char *name, *member, *help;
	const char *label; /* a member to add as a label */
} service_metrics[] = {
	{ "factors_total", "factors", "Factors found." },
	{ "primes_total", "primes", "Mersenne primes proved." },
	{ "faults_total", "faults", "Faults announced." },
}, device_metrics[] = {
	{ "device_info", NULL, "1 for each device in use, with its state.", "state" },
	{ "device_errors_total", "errors", "Failures of the device's worker." },
	{ "device_rate", "rate", "Speed on the running task, in rate_unit.", "rate_unit" },
	{ "device_exponent", "exponent", "The exponent being worked on." },
	{ "device_job_progress_ratio", "fraction", "How much of the running job is done." },
	{ "device_job_remaining_seconds", "eta_seconds", "Expected time to the end of the running job." },
};

static void print_device_metric(FILE *out, const struct metric *metric, const json_t *device)
{
	if (metric->member && !json_object_get(device, metric->member))
		return;
	fprintf(out, "perfectd_%s", metric->name);
	print_label(out, '{', "device", json_text_at(device, "key"));
	print_label(out, ',', "name", json_text_at(device, "name"));
	if (metric->label)
		print_label(out, ',', metric->label, json_text_at(device, metric->label));
	fprintf(out, "} %.15g\n", metric->member ? json_real_at(device, metric->member) : 1);
}

void metrics_print(FILE *out, const json_t *status)
{
	const json_t *device;
	size_t index;

	print_states(out, status);
	for (size_t i = 0; i < ARRAY_LENGTH(service_metrics); i++) {
		print_heading(out, service_metrics[i].name, service_metrics[i].help);
		fprintf(out, "perfectd_%s %.15g\n", service_metrics[i].name,
			json_real_at(json_object_get(status, "since_start"), service_metrics[i].member));
	}
	for (size_t i = 0; i < ARRAY_LENGTH(device_metrics); i++) {
		print_heading(out, device_metrics[i].name, device_metrics[i].help);
		json_array_foreach(json_object_get(status, "devices"), index, device)
			print_device_metric(out, &device_metrics[i], device);
	}
}
