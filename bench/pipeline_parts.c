/* Measures P-1 and the parts of a proof against PRP, on the first device, at a size where whole runs take hours.
 * Usage: pipeline_parts EMPTY_DIRECTORY [EXPONENT] */
#include <inttypes.h>
#include <primesieve.h>
#include <stdio.h>
#include <sys/resource.h>

#include "common/failure.h"
#include "gpu/gpu.h"
#include "primality/pm1.h"
#include "primality/points.h"
#include "primality/proof.h"
#include "primality/prover.h"
#include "primality/prp.h"
#include "primality/stage2.h"

#define WARM_UP_SECONDS 1.0
#define MEASURE_SECONDS 4.0

enum {
	SAMPLE_POWER = 6,
	POWER = 10,
	STORES = 8,
	TABLE_WORK = 25000, /* squarings within which the second stage has its table */
};

static const struct prime_range usual_bounds = { 500000, 15000000 };

static void must(int rc)
{
	if (rc >= 0)
		return;
	fprintf(stderr, "%s\n", failure_text());
	exit(EXIT_FAILURE);
}

struct sample {
	double seconds, work;
};

/* Steps until both the time and the work have passed. */
static struct sample run_until(const struct task_kind *kind, void *task, struct sample goal)
{
	struct task_progress progress = { 0 };

	while (monotonic_seconds() < goal.seconds || progress.work < goal.work) {
		const int status = kind->step(task);

		must(status == TASK_DONE ? fail(-EDOM, "the exponent is too small to measure") : status);
		kind->progress(task, &progress);
	}
	return (struct sample){ monotonic_seconds(), progress.work };
}

/* The steady work a second, between checkpoints. Leaves a checkpoint in the report. */
static double rate_of(const struct task_kind *kind, const struct task_context *context, uint64_t p, json_t *options,
		      double warm_up_work, struct report *report)
{
	const struct task_item item = { .exponent = p, .options = options };
	void *task;

	must(kind->start(context, &item, 1, &task));
	run_until(kind, task, (struct sample){ 0, warm_up_work });

	const struct sample first = run_until(kind, task, (struct sample){ monotonic_seconds() + WARM_UP_SECONDS });
	const struct sample last = run_until(kind, task, (struct sample){ first.seconds + MEASURE_SECONDS });
	const double rate = (last.work - first.work) / (last.seconds - first.seconds);

	report_clear(report);
	must(kind->checkpoint(task, report));
	printf("  (a checkpoint of %s took %.2f s)\n", kind->name, monotonic_seconds() - last.seconds);
	kind->free(task);
	json_decref(options);
	return rate;
}

static double products_per_prime(size_t entries)
{
	const struct pairing pairing = pairing_choose(usual_bounds, entries);
	struct schedule schedule = { .end = schedule_first_position(usual_bounds) };
	double products = pairing_table_products(pairing);

	while (schedule.end < usual_bounds.end) {
		schedule_build(&schedule, pairing, usual_bounds, schedule.end);
		products += schedule.starts[schedule.rows] + 2 * schedule.rows;
	}
	schedule_clear(&schedule);
	return products / primesieve_count_primes(usual_bounds.begin, usual_bounds.end);
}

static void measure_pm1(const struct task_context *context, uint64_t p, double prp_rate)
{
	struct report report = { 0 };
	const double first = rate_of(&pm1_task, context, p, json_pack("{s:i}", "b1", 1000000), 1, &report);

	printf("P-1 stage 1: %.1f us an iteration, %.1f%% of PRP's rate\n", 1e6 / first, 100 * first / prp_rate);

	const double second = rate_of(&pm1_task, context, p, json_pack("{s:i, s:I}", "b1", 500, "b2", usual_bounds.end),
				      TABLE_WORK, &report) /
			      STAGE2_PRODUCT_SQUARINGS;
	const size_t entries = json_count_at(json_object_get(report.states.items->value, COPY_LATEST), "table");

	printf("P-1 stage 2: %.1f us a multiplication, %.2f squarings; %zu table entries, %.3f multiplications a "
	       "prime\n",
	       1e6 / second, prp_rate / second, entries, products_per_prime(entries));
	report_clear(&report);
}

/* The device stands still while a point is fetched; it is written meanwhile. */
static double seconds_to_fetch(const struct task_context *context, uint64_t p, mpz_t value)
{
	struct machine *machine;

	must(machine_open(context->gpu, context->backend, &p, 1, 1, &machine));
	must(machine_add_constant(machine, 0, 3));
	must(machine_square(machine, 0, &(uint32_t){ 100 }));
	must(machine_finish(machine));

	const double began = monotonic_seconds();

	for (int i = 0; i < STORES; i++)
		must(machine_square(machine, 0, &(uint32_t){ 1 }) ?: machine_store(machine, 0, 0, value));

	const double seconds = (monotonic_seconds() - began) / STORES;

	machine_close(machine);
	return seconds;
}

/* Builds from points that all hold value, and stops before the proof would be verified. */
static double seconds_to_build(const struct task_context *context, uint64_t p, const mpz_t value)
{
	struct task_item item = { .exponent = p, .options = json_pack("{s:{}}", "verdict") };
	struct checkpoint checkpoint;
	void *task;

	checkpoint_open(&checkpoint, context->state_dir, &item);
	points_reserve(&checkpoint, SAMPLE_POWER, 0);
	for (uint32_t i = 0; i < 1 << SAMPLE_POWER; i++)
		must(checkpoint_write_record(&checkpoint, json_text_at(checkpoint.state, "points"), 0, i, value));
	item.state = checkpoint.state;
	must(proof_task.start(context, &item, 1, &task));

	const struct sample first = run_until(&proof_task, task, (struct sample){ 0, 1 });
	const struct sample last =
		run_until(&proof_task, task, (struct sample){ 0, ((1 << SAMPLE_POWER) - 1) * PROVER_POINT_SQUARINGS });

	proof_task.free(task);
	checkpoint_close(&checkpoint);
	json_decref(item.options);
	return (last.seconds - first.seconds) / (last.work - first.work) * PROVER_POINT_SQUARINGS;
}

static void measure_proof(const struct task_context *context, uint64_t p, double prp_rate)
{
	mpz_t value;

	mpz_init(value);

	const double saving = seconds_to_fetch(context, p, value) * (1 << POWER);
	const double building = seconds_to_build(context, p, value) * (1 << POWER);
	const double verifying = proof_span(p, POWER) / prp_rate, test = p / prp_rate;

	printf("proof of power %d: saving %.0f s, building %.0f s, verifying %.0f s; %.2f%% of a test of %.0f s\n",
	       POWER, saving, building, verifying, 100 * (saving + building + verifying) / test, test);
	mpz_clear(value);
}

int main(int argc, char **argv)
{
	struct task_context context = { .state_dir = argv[1] };
	struct device_list list = { 0 };
	struct report report = { 0 };
	struct rusage usage;

	must(argc < 2 ? fail(-EINVAL, "usage: pipeline_parts EMPTY_DIRECTORY [EXPONENT]") : 0);
	setlinebuf(stdout);
	device_list_scan(argv[1], &list);
	must(list.devices.count == 0 ? fail(-ENODEV, "there is no OpenCL device") : 0);
	must(gpu_open(list.devices.items, argv[1], LIMITS_DEFAULT, &context.gpu));

	const uint64_t p = argc > 2 ? strtoull(argv[2], NULL, 10) : 140000041;
	const double prp_rate = rate_of(&prp_task, &context, p, NULL, 1, &report);

	printf("M%" PRIu64 " on %s\nPRP: %.1f us an iteration\n", p, list.devices.items->name, 1e6 / prp_rate);
	measure_pm1(&context, p, prp_rate);
	measure_proof(&context, p, prp_rate);
	getrusage(RUSAGE_SELF, &usage);
	printf("peak host memory: %ld MiB\n", usage.ru_maxrss / 1024);
	report_clear(&report);
	gpu_close(context.gpu);
	device_list_free(&list);
	return EXIT_SUCCESS;
}
