#include "square/machine.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/failure.h"
#include "common/util.h"
#include "square/host.h"

struct machine {
	struct engine *engine;
	struct engine_layout layout;
	uint64_t *exponents;
	bool *prepared; /* for each register */
};

size_t machine_lanes(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t count)
{
	size_t lanes = 1;

	(void)gpu, (void)backend;
	while (lanes < MIN(count, 64) && exponents[lanes] < 20000)
		lanes++;
	return lanes;
}

int machine_open(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t lanes, unsigned registers,
		 struct machine **ret)
{
	(void)gpu, (void)backend;
	for (size_t lane = 0; lane < lanes; lane++)
		if (exponents[lane] < 2 || exponents[lane] > MACHINE_MAX_EXPONENT)
			return fail(-EDOM, "the exponent %" PRIu64 " is not between 2 and %" PRIu64, exponents[lane],
				    MACHINE_MAX_EXPONENT);

	struct machine *machine = xcalloc(1, sizeof(*machine));

	machine->exponents = memcpy(xcalloc(lanes, sizeof(*exponents)), exponents, lanes * sizeof(*exponents));
	machine->layout = (struct engine_layout){ machine->exponents, lanes, registers };
	machine->prepared = xcalloc(registers, sizeof(bool));
	machine->engine = host_engine_open(machine->layout);
	*ret = machine;
	return 0;
}

void machine_close(struct machine *machine)
{
	if (!machine)
		return;
	if (machine->engine)
		machine->engine->operations->close(machine->engine);
	free(machine->prepared);
	free(machine->exponents);
	free(machine);
}

int machine_enlarge(struct machine *machine)
{
	machine->engine->operations->close(machine->engine);
	memset(machine->prepared, 0, machine->layout.registers * sizeof(bool));
	machine->engine = host_engine_open(machine->layout);
	return 0;
}

struct machine_info machine_info(const struct machine *machine)
{
	return machine->engine->operations->info(machine->engine);
}

static bool is_plain(const struct machine *machine, unsigned reg)
{
	return reg < machine->layout.registers && !machine->prepared[reg];
}

int machine_load(struct machine *machine, unsigned reg, size_t lane, const mpz_t value)
{
	assert(reg < machine->layout.registers && lane < machine->layout.lanes);
	machine->prepared[reg] = false;
	return machine->engine->operations->load(machine->engine, reg, lane, value);
}

int machine_store(struct machine *machine, unsigned reg, size_t lane, mpz_t value)
{
	assert(is_plain(machine, reg) && lane < machine->layout.lanes);
	return machine->engine->operations->store(machine->engine, reg, lane, value);
}

int machine_finish(struct machine *machine)
{
	return machine->engine->operations->finish(machine->engine);
}

static int square(struct machine *machine, unsigned reg, struct run run)
{
	assert(is_plain(machine, reg));
	return machine->engine->operations->square(machine->engine, reg, &run);
}

int machine_square(struct machine *machine, unsigned reg, const uint32_t *counts)
{
	return square(machine, reg, (struct run){ counts });
}

int machine_square_minus_two(struct machine *machine, unsigned reg, const uint32_t *counts, uint64_t *shifts)
{
	for (size_t lane = 0; lane < machine->layout.lanes; lane++)
		assert(shifts[lane] < machine->exponents[lane]);
	return square(machine, reg, (struct run){ counts, .shifts = shifts });
}

int machine_square_times_three(struct machine *machine, unsigned reg, const uint32_t *counts, const mpz_srcptr *digits)
{
	return square(machine, reg, (struct run){ counts, .digits = digits });
}

int machine_multiply(struct machine *machine, unsigned dst, unsigned src)
{
	assert(is_plain(machine, dst) && src < machine->layout.registers);
	return machine->engine->operations->multiply(machine->engine, dst, src, machine->prepared[src]);
}

int machine_prepare(struct machine *machine, unsigned dst, unsigned src)
{
	assert(dst < machine->layout.registers && is_plain(machine, src));
	machine->prepared[dst] = true;
	return machine->engine->operations->prepare(machine->engine, dst, src);
}

static int add(struct machine *machine, struct sum sum)
{
	assert(sum.dst < machine->layout.registers && is_plain(machine, sum.a) && is_plain(machine, sum.b));
	machine->prepared[sum.dst] = false;
	return machine->engine->operations->add(machine->engine, sum);
}

int machine_copy(struct machine *machine, unsigned dst, unsigned src)
{
	return add(machine, (struct sum){ dst, src, src });
}

int machine_add(struct machine *machine, unsigned dst, unsigned a, unsigned b)
{
	return add(machine, (struct sum){ dst, a, b, .sign = 1 });
}

int machine_subtract(struct machine *machine, unsigned dst, unsigned a, unsigned b)
{
	return add(machine, (struct sum){ dst, a, b, .sign = -1 });
}

int machine_add_constant(struct machine *machine, unsigned reg, int32_t constant)
{
	return add(machine, (struct sum){ reg, reg, reg, .constant = constant });
}
