/* The constants were fitted to about 380 timings on an NVIDIA H100, which they predict to 7%. */
#include "square/cost.h"

#include <math.h>

#include "common/util.h"

#define VALUE_OPERATIONS 4.0 /* for each value and stage, besides those of the radix */
#define CARRY_OPERATIONS 9.3
#define TURN_OPERATIONS 1.55
#define INTEGER_FACTOR 2.5 /* on all but the turns */

#define LAUNCH_NANOSECONDS 2240
#define WORK_NANOSECONDS 0.86        /* for an operation of a warp, when a compute unit is full */
#define PATH_NANOSECONDS 3.5         /* for an operation that a group waits for */
#define MIDDLE_NANOSECONDS 1.6       /* for a word and a compute unit */
#define RELAY_NANOSECONDS 0.96       /* likewise */
#define RELAY_PART_NANOSECONDS 0.021 /* more, for each part that a row is cut into */

#define PART_WAVE_SHARE 0.4 /* of the idle part of the last wave of groups, that costs time */
#define BARRIER_FACTOR 1.165
#define PART_WARP_FACTOR 1.03 /* columns that leave a warp part empty also straddle cache lines */
#define WIDE_PAIR_FACTOR 1.05
#define CARD_SPILL_FACTOR 1.76
#define CPU_SPILL_FACTOR 1.3
#define CPU_ROW_DOUBLING_LENGTH 4096.0 /* a row is scattered, so a longer one is colder in the cache */

/* For each value, by radix. */
static const double radix_operations[] = {
	[2] = 2,    [3] = 4,  [4] = 4,     [5] = 7.2,   [6] = 6,   [7] = 10.3,  [8] = 6.5,   [9] = 9.8,
	[10] = 9.2, [12] = 8, [14] = 12.3, [15] = 11.2, [16] = 10, [18] = 11.8, [20] = 11.2, [24] = 10.5,
};

unsigned radix_after(unsigned radix)
{
	while (++radix < ARRAY_LENGTH(radix_operations))
		if (radix_operations[radix] > 0)
			return radix;
	return 0;
}

struct stage stage_of(const struct shape *shape, bool rows, unsigned index)
{
	const unsigned values = shape->radices[index] * (index == (rows ? 2 : 0) ? 2 : 1);
	const unsigned jobs = 2 * shape_length(shape) / values;

	return (struct stage){ values, jobs, DIVIDE_UP(jobs, shape->threads) };
}

/* The operations of one job. */
static double stage_operations(struct pass pass, const struct shape *shape, unsigned index)
{
	const double carries = index == 0 && !pass.rows ? CARRY_OPERATIONS : 0;

	return stage_of(shape, pass.rows, index).values *
	       (radix_operations[shape->radices[index]] + VALUE_OPERATIONS + carries) *
	       (pass.plan->backend == BACKEND_INTEGER ? INTEGER_FACTOR : 1);
}

static double cpu_group_nanoseconds(struct pass pass, const struct shape *shape)
{
	double work = 0;

	for (unsigned index = 0; index < 3; index++) {
		const struct stage stage = stage_of(shape, pass.rows, index);

		/* A CPU's registers hold about eight values. */
		work += stage_operations(pass, shape, index) * stage.jobs * (stage.values > 8 ? CPU_SPILL_FACTOR : 1);
	}
	return work * (pass.rows ? 1 + shape_length(shape) / CPU_ROW_DOUBLING_LENGTH : 1);
}

/* NVIDIA's compiler runs out of registers when both the paired stage and one of many rounds hold 24 values. */
static bool spills(struct pass pass, const struct shape *shape, struct stage stage)
{
	return pass.rows && shape->radices[2] >= 12 && stage.rounds >= 3 && stage.values * stage.rounds >= 24;
}

static double paired_stage_factor(struct pass pass, const struct shape *shape)
{
	if (pass.rows)
		return shape->radices[2] >= 12 ? WIDE_PAIR_FACTOR : 1;
	return stage_of(shape, false, 0).jobs % WARP != 0 ? PART_WARP_FACTOR : 1;
}

double pass_nanoseconds(struct pass pass, const struct shape *shape, unsigned turns)
{
	const double groups_per_unit =
		pass.lanes * (pass.plan->words / 4.0) / shape_length(shape) / pass.device->compute_units;

	if (pass.device->is_cpu)
		return cpu_group_nanoseconds(pass, shape) * groups_per_unit;

	const unsigned resident = UNIT_REGISTERS / shape->registers / shape->threads, warps = shape->threads / WARP;
	const double waves = groups_per_unit / resident;
	double work = TURN_OPERATIONS * turns, path = 0, spill_factor = 1;

	for (unsigned index = 0; index < 3; index++) {
		const struct stage stage = stage_of(shape, pass.rows, index);
		const double operations = stage_operations(pass, shape, index);

		/* In teams every warp does every round. */
		work += operations *
			(index > 0 && shape->teams > 1 ? warps * stage.rounds : DIVIDE_UP(stage.jobs, WARP));
		path += operations * stage.rounds;
		if (spills(pass, shape, stage))
			spill_factor = CARD_SPILL_FACTOR;
	}
	path *= spill_factor * (shape->teams == warps ? 1 : BARRIER_FACTOR);
	return LAUNCH_NANOSECONDS +
	       paired_stage_factor(pass, shape) *
		       (WORK_NANOSECONDS * work * groups_per_unit +
			PATH_NANOSECONDS * path *
				(PART_WAVE_SHARE * ceil(waves) + (1 - PART_WAVE_SHARE) * MAX(waves, 1)));
}

double middle_nanoseconds(struct pass pass, bool relayed)
{
	const unsigned middle = pass.plan->middle;
	const double each = relayed ? RELAY_NANOSECONDS + RELAY_PART_NANOSECONDS * middle : MIDDLE_NANOSECONDS;

	return middle > 1 ? each * pass.lanes * pass.plan->words / pass.device->compute_units : 0;
}
