/* Tries every way to cut a length, and takes the cheapest by a model of the kernels' time. Its constants were fitted
 * to 110 timings on an NVIDIA H100, which they predict to 7%. */
#include "square/shape.h"

#include <math.h>

enum {
	WARP = 32,
	UNIT_REGISTERS = 65536,
	GREATEST_LENGTH = 2304,
	GREATEST_MIDDLE = 18,
	/* A work item holds up to 16 values in 128 registers, or up to 24 in 168. Two groups must fit a compute unit.
	 */
	LIGHT_HELD = 16,
	LIGHT_REGISTERS = 128,
	HEAVY_HELD = 24,
	HEAVY_REGISTERS = 168,
	/* From this length on, the matrix does not stay in a large card's cache. */
	UNCACHED_WORDS = 5 << 20,
};

#define VALUE_OPERATIONS 5.0 /* for each value and stage, besides those of the radix */
#define CARRY_OPERATIONS 6.0
#define WORK_NANOSECONDS 1.17  /* for an operation of a warp, when a compute unit is full */
#define PATH_NANOSECONDS 8.2   /* for an operation that a group waits for */
#define MIDDLE_NANOSECONDS 1.6 /* for a word and a compute unit */
#define SPILL_FACTOR 1.3
#define BANK_CONFLICT_FACTOR 1.1

static const struct radix {
	unsigned radix;
	double operations; /* for each value */
} radices[] = {
	{ 2, 2 },    { 3, 4 },  { 4, 4 },     { 5, 7.2 },   { 6, 6 },   { 7, 10.3 },  { 8, 6.5 },   { 9, 9.8 },
	{ 10, 9.2 }, { 12, 8 }, { 14, 12.3 }, { 15, 11.2 }, { 16, 10 }, { 18, 11.8 }, { 20, 11.2 }, { 24, 10.5 },
};

/* A pass that needs a shape. */
struct demand {
	const struct device_info *device;
	const struct plan *plan;
	bool rows;
};

struct offer {
	struct shape shape;
	double nanoseconds; /* infinite if the shape does not fit */
};

/* OpenCL promises nothing between work groups; NVIDIA's own libraries rely on what the fused kernel does. The exact
 * one would overflow the instruction cache, and runs faster in halves. */
static bool is_fused(const struct device_info *device, const struct plan *plan)
{
	return device->nvidia_capability && plan->backend == BACKEND_FP64;
}

/* Of struct transform and struct strip in the kernels. */
static uint64_t local_bytes(const struct shape *shape, bool rows)
{
	const unsigned a = shape->radices[0], b = shape->radices[1], c = shape->radices[2];

	return 16 * (shape->planes * a * (b * c | 1) + a + (b + c) * a + b * c + (rows ? 0 : 4 * a + b * c + 5));
}

static double pass_nanoseconds(struct demand demand, const struct shape *shape, double work, double path)
{
	const double groups_per_unit = demand.plan->words / 4.0 / shape_length(shape) / demand.device->compute_units;
	const unsigned resident = UNIT_REGISTERS / shape->registers / shape->threads;
	const double waves = groups_per_unit / resident;

	if (demand.device->is_cpu)
		return work * groups_per_unit;
	return (WORK_NANOSECONDS * work * groups_per_unit +
		PATH_NANOSECONDS * path * (ceil(waves) + MAX(waves, 1)) / 2) *
	       (shape->radices[0] % 8 == 0 ? 1 : BANK_CONFLICT_FACTOR);
}

static struct offer price(struct demand demand, const struct radix *const stages[3])
{
	const struct device_info *device = demand.device;
	struct shape shape = { { stages[0]->radix, stages[1]->radix, stages[2]->radix }, .planes = 2 };
	const unsigned length = shape_length(&shape), paired = demand.rows ? 2 : 0;
	const unsigned most_held = demand.plan->backend == BACKEND_FP64 && !device->is_cpu ? HEAVY_HELD : LIGHT_HELD;
	unsigned held = 0;
	double work = 0, path = 0;

	shape.threads = length / shape.radices[paired];
	if (!device->is_cpu)
		shape.threads = DIVIDE_UP(shape.threads, WARP) * WARP;
	for (unsigned s = 0; s < 3; s++) {
		const unsigned each = shape.radices[s] * (s == paired ? 2 : 1), jobs = 2 * length / each;
		const unsigned rounds = DIVIDE_UP(jobs, shape.threads), warps = DIVIDE_UP(jobs, WARP);
		const double operations = each * (stages[s]->operations + VALUE_OPERATIONS +
						  (s == 0 && !demand.rows ? CARRY_OPERATIONS : 0));

		held = MAX(held, each * rounds);
		/* A CPU's registers hold about eight values. */
		work += operations * (device->is_cpu ? jobs * (each > 8 ? SPILL_FACTOR : 1) : warps);
		path += operations * rounds;
	}
	/* With a large paired radix, a first stage of several rounds makes the compiler spill. */
	if (held > LIGHT_HELD && shape.radices[0] < shape.radices[2] * 2 && shape.radices[2] > 8 && demand.rows)
		path *= SPILL_FACTOR;
	shape.registers = held <= LIGHT_HELD ? LIGHT_REGISTERS : HEAVY_REGISTERS;
	/* On a card a second plane saves little, and may cost a resident group. */
	if (!device->is_cpu || local_bytes(&shape, demand.rows) > device->local_bytes)
		shape.planes = 1;

	/* A strip's two columns must go to one butterfly index or to two adjacent ones, and rows must pair up. */
	const bool pairs = (demand.rows ? length / shape.radices[0] : length) % 2 == 0;
	/* NVIDIA's compiler (580) puts the fused kernel's values in memory if its last stage has several rounds. */
	const bool compiles_well =
		demand.rows || !is_fused(device, demand.plan) || shape.threads >= 2 * length / shape.radices[2];
	const bool fits = compiles_well && held <= most_held && 2 * shape.threads * shape.registers <= UNIT_REGISTERS &&
			  shape.threads <= device->max_group_size &&
			  local_bytes(&shape, demand.rows) <= device->local_bytes;

	return (struct offer){ shape, pairs && fits ? pass_nanoseconds(demand, &shape, work, path) : INFINITY };
}

static struct offer best_offer(struct demand demand, uint32_t length)
{
	const struct radix *const end = radices + ARRAY_LENGTH(radices);
	struct offer best = { .nanoseconds = INFINITY };

	for (const struct radix *a = radices; a < end; a++)
		for (const struct radix *b = radices; b < end; b++)
			for (const struct radix *c = radices; c < end && length % (a->radix * b->radix) == 0; c++) {
				if (a->radix * b->radix * c->radix != length)
					continue;

				const struct offer offer = price(demand, (const struct radix *[]){ a, b, c });

				if (offer.nanoseconds < best.nanoseconds)
					best = offer;
			}
	return best;
}

static void choose_hand_over(const struct device_info *device, struct plan *plan)
{
	const uint32_t strips = plan->words / 4 / shape_length(&plan->columns);

	if (!is_fused(device, plan))
		return;
	/* Each segment costs half a group, and helps only if groups run in several waves. */
	plan->segments = 1;
	while (strips >= 4 * device->compute_units && plan->segments < PLAN_MOST_SEGMENTS &&
	       strips % (2 * plan->segments) == 0 && 2 * plan->segments <= strips / 32)
		plan->segments *= 2;
	if (plan->words >= UNCACHED_WORDS && plan->middle == 1)
		plan->ahead = device->compute_units / 2;
}

double shapes_choose(const struct device_info *device, struct plan *plan)
{
	double least = INFINITY;

	/* Two more passes over memory never pay, so a middle is tried only if nothing fits without one. */
	for (size_t m = 0; m <= ARRAY_LENGTH(radices) && !(m == 1 && least < INFINITY); m++) {
		const unsigned middle = m ? radices[m - 1].radix : 1;

		if (middle > GREATEST_MIDDLE)
			break;
		for (uint32_t column_length = 2; column_length <= GREATEST_LENGTH; column_length += 2) {
			const uint32_t row_length = plan->words / (2 * middle * column_length);

			if (2 * column_length * middle * row_length != plan->words || row_length > GREATEST_LENGTH)
				continue;

			const struct offer columns = best_offer((struct demand){ device, plan, false }, column_length);
			const struct offer rows = best_offer((struct demand){ device, plan, true }, row_length);

			if (columns.nanoseconds + rows.nanoseconds < least) {
				least = columns.nanoseconds + rows.nanoseconds;
				plan->columns = columns.shape;
				plan->middle = middle;
				plan->rows = rows.shape;
			}
		}
	}
	if (least < INFINITY)
		choose_hand_over(device, plan);
	return least + (plan->middle > 1 ? MIDDLE_NANOSECONDS * plan->words / device->compute_units : 0);
}
