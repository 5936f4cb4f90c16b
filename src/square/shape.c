/* Tries every way to cut a length, and takes the cheapest that fits the device. */
#include "square/shape.h"

#include <math.h>

#include "common/util.h"
#include "square/cost.h"
#include "square/field.h"
#include "square/planes.h"

enum {
	GREATEST_LENGTH = 2304,
	GREATEST_MIDDLE = 18,
	GREATEST_CARRYING_RADIX = 10, /* with more chains, a work item's words leave the registers */
	/* A work item holds up to 16 values in 128 registers, or up to 24 in 168. */
	LIGHT_HELD = 16,
	LIGHT_REGISTERS = 128,
	HEAVY_HELD = 24,
	HEAVY_REGISTERS = 168,
	LIGHT_MIDDLE_HELD = 20, /* a middle pass needs fewer registers beside its values */
	LEAST_RELAY_THREADS = 128,
	GREATEST_BAND = 8,
	/* From so many words on, the matrices do not stay in a large card's cache. */
	UNCACHED_WORDS = 4 << 20,
};

struct offer {
	struct shape shape;
	double nanoseconds;
};

/* OpenCL promises nothing between work groups; NVIDIA's own libraries rely on what the fused kernel does. The exact
 * one would overflow the instruction cache, and runs faster in halves. */
static bool is_fused(const struct device_info *device, const struct plan *plan)
{
	return device->nvidia_capability && plan->backend == BACKEND_FP64;
}

/* A relay needs the same. It pays if the second-level cache has room for the values of all running groups, as it has
 * on cards with fast FP64 from the A100 on. */
static bool is_relayed(const struct device_info *device, const struct plan *plan)
{
	return is_fused(device, plan) && device->nvidia_capability >= 80 && plan->middle > 1;
}

static unsigned resident_groups(const struct device_info *device, const struct shape *shape)
{
	return device->compute_units * (UNIT_REGISTERS / shape->registers / shape->threads);
}

/* The local memory that is left for planes by the rest of struct transform and struct strip in the kernels. */
static int64_t room_for_planes(struct pass pass, const struct shape *shape)
{
	const int64_t a = shape->radices[0], b = shape->radices[1], c = shape->radices[2];
	const int64_t directions = is_fused(pass.device, pass.plan) ? 2 : 1, wraps = field_wraps(pass.plan->backend);
	const int64_t by_a = pass.rows ? a * (b + c - 2) : directions * a * (b + c);
	const int64_t strip = pass.rows ? 0 : 3 + directions * 2 * a * wraps;

	return (int64_t)pass.device->local_bytes - 16 * (a + by_a + b * c + strip);
}

static unsigned most_held(const struct shape *shape, bool rows)
{
	unsigned held = 0;

	for (unsigned index = 0; index < 3; index++) {
		const struct stage stage = stage_of(shape, rows, index);

		held = MAX(held, stage.values * stage.rounds);
	}
	return held;
}

/* Two groups must fit a compute unit. */
static bool fits_registers(struct pass pass, const struct shape *shape)
{
	const bool may_be_heavy = pass.plan->backend == BACKEND_FP64 && !pass.device->is_cpu;

	/* NVIDIA's compiler (580) puts the fused kernel's values in memory if its last stage has several rounds. */
	if (!pass.rows && is_fused(pass.device, pass.plan) && stage_of(shape, false, 2).rounds > 1)
		return false;
	return most_held(shape, pass.rows) <= (may_be_heavy ? HEAVY_HELD : LIGHT_HELD) &&
	       2 * shape->threads * shape->registers <= UNIT_REGISTERS;
}

/* A smaller group would spend too much of its time on handing over. */
static bool suits_relay(const struct shape *rows, unsigned middle)
{
	const unsigned most = rows->registers == LIGHT_REGISTERS ? LIGHT_MIDDLE_HELD : HEAVY_HELD;

	return rows->threads >= LEAST_RELAY_THREADS && relay_rounds(rows, middle) * middle <= most;
}

/* Completes a shape that has its radices, threads and teams, and takes it if it is the best so far. */
static void consider(struct pass pass, struct shape shape, struct offer *best)
{
	const struct device_info *device = pass.device;
	const int64_t room = room_for_planes(pass, &shape);

	shape.registers = most_held(&shape, pass.rows) <= LIGHT_HELD ? LIGHT_REGISTERS : HEAVY_REGISTERS;
	if (pass.rows && is_relayed(device, pass.plan) && !suits_relay(&shape, pass.plan->middle))
		return;
	if (shape.threads > device->max_group_size || !fits_registers(pass, &shape) ||
	    pass_nanoseconds(pass, &shape, planes_least_turns(&shape)) >= best->nanoseconds)
		return;
	/* On a card a second plane saves little, and may cost a resident group. */
	for (shape.planes = device->is_cpu ? 2 : 1; shape.planes > 0; shape.planes--) {
		const double nanoseconds = pass_nanoseconds(pass, &shape, planes_pad(&shape, room));

		if (planes_bytes(&shape) <= room && nanoseconds < best->nanoseconds)
			*best = (struct offer){ shape, nanoseconds };
	}
}

static void consider_radices(struct pass pass, unsigned a, unsigned b, unsigned c, struct offer *best)
{
	const unsigned paired_jobs = b * (pass.rows ? a : c);
	unsigned warps = DIVIDE_UP(paired_jobs, WARP);

	/* A strip's two columns go to adjacent butterflies of a row, and the runs of a column's tiles are equal. */
	if (b * c % 2 != 0 || (!pass.rows && a > GREATEST_CARRYING_RADIX))
		return;
	consider(pass, (struct shape){ { a, b, c }, pass.device->is_cpu ? paired_jobs : warps * WARP, .teams = 1 },
		 best);
	while (warps < a && a % warps != 0)
		warps++;
	if (pass.device->nvidia_capability && a % warps == 0)
		consider(pass, (struct shape){ { a, b, c }, warps * WARP, .teams = warps }, best);
}

static struct offer best_offer(struct pass pass, uint32_t length)
{
	struct offer best = { .nanoseconds = INFINITY };

	for (unsigned a = radix_after(0); a; a = radix_after(a))
		for (unsigned b = radix_after(0); b; b = radix_after(b)) {
			const unsigned c = length / (a * b);

			if (a * b * c == length && radix_after(c - 1) == c)
				consider_radices(pass, a, b, c, &best);
		}
	return best;
}

static void choose_segments(const struct device_info *device, struct plan *plan)
{
	const uint32_t strips = plan->words / 4 / shape_length(&plan->columns);

	if (!is_fused(device, plan))
		return;
	/* Each segment costs half a group, and helps only if groups run in several waves. */
	plan->segments = 1;
	while (strips >= 4 * device->compute_units && plan->segments < PLAN_MOST_SEGMENTS &&
	       strips % (2 * plan->segments) == 0 && 2 * plan->segments <= strips / 32)
		plan->segments *= 2;
	/* With a rack for each running group and a few to spare, none has to wait for one. */
	plan->racks = MIN(strips, resident_groups(device, &plan->columns) * 5 / 4 + plan->segments);
}

/* What is between the first and the last group of a band must fit the cache, but a short lag makes groups wait. */
static void choose_relay(const struct device_info *device, struct plan *plan)
{
	const unsigned resident = resident_groups(device, &plan->rows);
	unsigned band = GREATEST_BAND;

	if (!is_relayed(device, plan))
		return;
	while (shape_length(&plan->columns) / 2 % band != 0 || (band > 2 && band * plan->middle > resident / 3))
		band /= 2;
	plan->relay = (struct relay){ band, MAX(band * plan->middle + 1, resident / 5) };
}

/* Sets the shapes for the plan's middle, and returns their time. */
static double choose_lengths(const struct device_info *device, size_t lanes, struct plan *plan)
{
	const struct pass column_pass = { device, plan, lanes, false }, row_pass = { device, plan, lanes, true };
	double least = INFINITY;

	for (uint32_t column_length = 2; column_length <= GREATEST_LENGTH; column_length += 2) {
		const uint32_t row_length = plan->words / (2 * plan->middle * column_length);

		if (2 * column_length * plan->middle * row_length != plan->words || row_length > GREATEST_LENGTH)
			continue;

		const struct offer columns = best_offer(column_pass, column_length);
		const struct offer rows = best_offer(row_pass, row_length);

		if (columns.nanoseconds + rows.nanoseconds < least) {
			least = columns.nanoseconds + rows.nanoseconds;
			plan->columns = columns.shape;
			plan->rows = rows.shape;
		}
	}
	return least + middle_nanoseconds(row_pass, is_relayed(device, plan));
}

double shapes_choose(const struct device_info *device, size_t lanes, struct plan *plan)
{
	struct plan tried = *plan;
	double least = INFINITY;

	/* A middle never pays, so it is tried only if nothing fits without one. */
	for (tried.middle = 1; tried.middle <= GREATEST_MIDDLE && !(tried.middle == 2 && least < INFINITY);
	     tried.middle = radix_after(tried.middle)) {
		const double nanoseconds = choose_lengths(device, lanes, &tried);

		if (nanoseconds < least) {
			least = nanoseconds;
			*plan = tried;
		}
	}
	if (least == INFINITY)
		return least;
	choose_segments(device, plan);
	choose_relay(device, plan);
	if (device->nvidia_capability && lanes * plan->words >= UNCACHED_WORDS && plan->middle == 1)
		plan->ahead = device->compute_units * 3 / 4;
	return least;
}
