#include "view/status_text.h"

#include <inttypes.h>
#include <math.h>

#include "common/json.h"
#include "common/text.h"
#include "view/result_text.h"

enum { BAR_WIDTH = 24 };

static void print_bar(FILE *out, double fraction, unsigned width)
{
	fputc('[', out);
	for (unsigned i = 0; i < width; i++)
		fputc(i < fraction * width - 0.5 ? '#' : '.', out);
	fputs("] ", out);
}

double percent_done(const json_t *object)
{
	return floor(json_real_at(object, "fraction") * 1000) / 10;
}

static void print_progress(FILE *out, const json_t *device, double rate, unsigned bar_width)
{
	if (bar_width > 0)
		print_bar(out, json_real_at(device, "fraction"), bar_width);
	fprintf(out, "%.1f%%", percent_done(device));
	if (rate > 0)
		fprintf(out, ", %.*f %s", rate < 100 ? 2 : 0, rate, json_text_at(device, "rate_unit"));
	if (json_object_get(device, "eta_seconds"))
		fprintf(out, ", ETA %s", text_duration(json_real_at(device, "eta_seconds")).text);
}

static void print_stage(FILE *out, const json_t *device)
{
	fputs(json_text_at(device, "stage"), out);
	if (json_object_get(device, "exponent"))
		fprintf(out, " of M%" PRIu64, json_count_at(device, "exponent"));
}

static bool same_member(const json_t *a, const json_t *b, const char *key)
{
	return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static void print_idle_summary(FILE *out, const json_t *status)
{
	const char *note = json_string_value(json_array_get(json_object_get(status, "notes"), 0));
	const uint64_t parked = json_count_at(json_object_get(status, "jobs"), "parked");

	fputs(json_text_at(status, "state"), out);
	if (parked > 0)
		fprintf(out, ", with %" PRIu64 " parked", parked);
	if (note)
		fprintf(out, ": %s", note);
}

char *status_summary(const json_t *status, unsigned bar_width)
{
	const json_t *device, *first = NULL;
	unsigned others = 0;
	double rate = 0;
	size_t index, size;
	char *text;
	FILE *out = xmemstream(&text, &size);

	json_array_foreach(json_object_get(status, "devices"), index, device) {
		if (!json_object_get(device, "job"))
			continue;
		others += first != NULL;
		first = first ? first : device;
		if (same_member(device, first, "job_id") && same_member(device, first, "rate_unit"))
			rate += json_real_at(device, "rate");
	}
	if (!first || strcmp(json_text_at(status, "state"), "running") != 0) {
		print_idle_summary(out, status);
	} else {
		if (bar_width == 0)
			fprintf(out, "%s: ", text_abbreviate(json_text_at(first, "job")).text);
		print_progress(out, first, rate, bar_width);
		fputs("; ", out);
		print_stage(out, first);
		fprintf(out, strcmp(json_text_at(first, "kind"), "host") == 0 ? " with %s" : " on %s",
			json_text_at(first, "name"));
		if (others > 0)
			fprintf(out, " and %u more", others);
	}
	fclose(out);
	return text_defuse(text);
}

static void print_notes(FILE *out, const json_t *object)
{
	const json_t *note;
	size_t index;

	json_array_foreach(json_object_get(object, "notes"), index, note)
		text_print_line(out, "note: %s", json_string_value(note));
}

static void print_device_status(FILE *out, const json_t *device)
{
	if (json_object_get(device, "index"))
		fprintf(out, "device %" PRIu64 ", ", json_count_at(device, "index"));
	fprintf(out, "%s: %s\n", json_text_at(device, "name"), json_text_at(device, "state"));
	if (json_object_get(device, "job")) {
		struct short_text job = text_abbreviate(json_text_at(device, "job"));

		fprintf(out, "  job %" PRIu64 ", %s: ", json_count_at(device, "job_id"), text_defuse(job.text));
		print_stage(out, device);
		fputs("\n  ", out);
		print_progress(out, device, json_real_at(device, "rate"), BAR_WIDTH);
		fputc('\n', out);
	}
	if (json_count_at(device, "errors") > 0)
		text_print_line(out, "  errors: %" PRIu64 "; the last: %s", json_count_at(device, "errors"),
				json_text_at(device, "last_error"));
}

void status_print(FILE *out, const json_t *status)
{
	const json_t *jobs = json_object_get(status, "jobs"), *since = json_object_get(status, "since_start"), *device;
	size_t index;

	fprintf(out, "perfectd %s: %s\n", json_text_at(status, "version"), json_text_at(status, "state"));
	fprintf(out, "jobs: %" PRIu64 " pending, %" PRIu64 " parked, %" PRIu64 " done\n",
		json_count_at(jobs, "pending"), json_count_at(jobs, "parked"), json_count_at(jobs, "done"));
	fprintf(out, "since the start: %" PRIu64 " factors, %" PRIu64 " primes, %" PRIu64 " faults\n",
		json_count_at(since, "factors"), json_count_at(since, "primes"), json_count_at(since, "faults"));
	print_notes(out, status);
	fputc('\n', out);
	json_array_foreach(json_object_get(status, "devices"), index, device)
		print_device_status(out, device);
}

void job_print_heading(FILE *out)
{
	fprintf(out, "%6s  %-8s %6s  %-12s %-7s %s\n", "ID", "STATE", "DONE", "ETA", "FROM", "JOB");
}

void job_print(FILE *out, const json_t *job)
{
	text_print_line(out, "%6" PRIu64 "  %-8s %5.1f%%  %-12s %-7s %s", json_count_at(job, "id"),
			json_text_at(job, "state"), percent_done(job),
			json_object_get(job, "eta_seconds") ? text_duration(json_real_at(job, "eta_seconds")).text
							    : "-",
			json_text_at(job, "origin"), json_text_at(job, "job"));
	if (json_object_get(job, "reason"))
		text_print_line(out, "%8s%s", "", json_text_at(job, "reason"));
}

void inventory_print(FILE *out, const json_t *inventory)
{
	const json_t *device;
	size_t index;

	json_array_foreach(json_object_get(inventory, "devices"), index, device) {
		fprintf(out, "%" PRIu64 ": %s%s\n   %s, %" PRIu64 " MiB, %s, driver %s", json_count_at(device, "index"),
			json_text_at(device, "name"), json_is_true(json_object_get(device, "used")) ? " (used)" : "",
			json_text_at(device, "kind"), json_count_at(device, "memory_mib"),
			json_is_true(json_object_get(device, "fp64")) ? "FP64" : "no FP64",
			json_text_at(device, "driver"));
		if (json_object_get(device, "pci"))
			fprintf(out, ", PCI %s", json_text_at(device, "pci"));
		if (json_object_get(device, "uuid"))
			fprintf(out, ", UUID %s", json_text_at(device, "uuid"));
		fputc('\n', out);
	}
	print_notes(out, inventory);
}

static void print_step(FILE *out, const json_t *step)
{
	fprintf(out, "  %-12s %s", text_duration(json_real_at(step, "seconds")).text, json_text_at(step, "what"));
	if (json_object_get(step, "factor-chance"))
		fprintf(out, ", %.3g%% chance of a factor", 100 * json_real_at(step, "factor-chance"));
	if (json_object_get(step, "prime-chance"))
		fprintf(out, ", 1 chance in %.0f of a prime", 1 / json_real_at(step, "prime-chance"));
	fprintf(out, ": %s\n", json_text_at(step, "why"));
}

void plan_print(FILE *out, const json_t *plan)
{
	const json_t *steps = json_object_get(plan, "steps"), *step;
	size_t index;

	if (json_object_get(plan, "exponent"))
		fprintf(out, "M%" PRIu64 ": ", json_count_at(plan, "exponent"));
	if (json_array_size(steps) == 0)
		text_print_line(out, "'%s' has nothing left to do", json_text_at(plan, "job"));
	else
		text_print_line(out, "'%s' would take these steps on %s", json_text_at(plan, "job"),
				json_text_at(plan, "device"));
	json_array_foreach(steps, index, step)
		print_step(out, step);
}

void exponent_print(FILE *out, const json_t *reply)
{
	const json_t *jobs = json_object_get(reply, "jobs"), *item;
	size_t index;

	fprintf(out, "M%" PRIu64 ": %s\n", json_count_at(reply, "exponent"), json_text_at(reply, "verdict"));
	json_array_foreach(json_object_get(reply, "results"), index, item) {
		fprintf(out, "  %s  ", json_text_at(item, "timestamp"));
		result_print(out, item, false);
	}
	json_array_foreach(json_object_get(reply, "others"), index, item) {
		json_t *line = json_deep_copy(item);

		json_object_set(line, "exponent", json_object_get(reply, "exponent"));

		char *text = result_text(line);

		text_print_line(out, "  according to %s: %s", json_text_at(item, "origin"), text);
		free(text);
		json_decref(line);
	}
	if (json_array_size(json_object_get(json_object_get(reply, "plan"), "steps")) > 0) {
		fputc('\n', out);
		plan_print(out, json_object_get(reply, "plan"));
	}
	if (json_array_size(jobs) > 0) {
		fputc('\n', out);
		job_print_heading(out);
	}
	json_array_foreach(jobs, index, item)
		job_print(out, item);
}
