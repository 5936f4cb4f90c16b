#include "square/machine.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/failure.h"
#include "common/util.h"
#include "gpu/tuning.h"
#include "square/choice.h"
#include "square/host.h"
#include "square/selftest.h"
#include "square/transform.h"

/* A self-test costs GMP four products. From here on that is worth a note on disk that the kernels passed. */
#define SELFTEST_NOTED_FROM_EXPONENT 5000000
#define GMP_STANDS_IN_BELOW_EXPONENT 1000000

struct machine {
	struct gpu *gpu;
	enum backend backend;
	struct engine *engine;
	struct engine_layout layout;
	uint64_t *exponents;
	bool *prepared; /* for each register */
};

static int test_kernels(struct machine *machine, const struct plan *plan)
{
	const unsigned *columns = plan->columns.radices, *rows = plan->rows.radices;
	const uint64_t p = machine->exponents[machine->layout.lanes - 1];
	const bool noted = p >= SELFTEST_NOTED_FROM_EXPONENT;
	char *name = xasprintf("square.passed.%s.%ux%ux%u.%u.%ux%ux%u.%u.%zu", backend_name(plan->backend), columns[0],
			       columns[1], columns[2], plan->middle, rows[0], rows[1], rows[2],
			       MIN(plan_narrow_factor(plan, p), 3), machine->layout.lanes);
	double passed;
	int rc = 0;

	if (!noted || !tuning_get(machine->gpu, name, &passed)) {
		rc = engine_selftest(machine->engine, machine->layout);
		if (rc == 0 && noted)
			tuning_set(machine->gpu, name, 1);
	}
	free(name);
	return rc;
}

static int open_engine(struct machine *machine, uint32_t longer_than)
{
	struct engine_layout layout = machine->layout;
	struct plan plan;

	if (machine->backend == BACKEND_GMP) {
		machine->engine = host_engine_open(layout, host_cores(machine->gpu));
		return 0;
	}
	layout.registers = MAX(layout.registers, SELFTEST_REGISTERS);

	int rc = plan_choose(gpu_device(machine->gpu), machine->backend, layout.exponents, layout.lanes, longer_than,
			     &plan);

	if (rc == 0)
		rc = transform_engine_open(machine->gpu, &plan, layout, &machine->engine);
	return rc < 0 ? rc : test_kernels(machine, &plan);
}

static void close_engine(struct machine *machine)
{
	if (machine->engine)
		machine->engine->operations->close(machine->engine);
	machine->engine = NULL;
}

int machine_open(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t lanes, unsigned registers,
		 struct machine **ret)
{
	assert(lanes > 0);
	for (size_t lane = 0; lane < lanes; lane++)
		if (exponents[lane] < 2 || exponents[lane] > MACHINE_MAX_EXPONENT)
			return fail(-EDOM, "the exponent %" PRIu64 " is not between 2 and %" PRIu64, exponents[lane],
				    MACHINE_MAX_EXPONENT);

	struct machine *machine = xcalloc(1, sizeof(*machine));

	machine->gpu = gpu;
	machine->exponents = memcpy(xcalloc(lanes, sizeof(*exponents)), exponents, lanes * sizeof(*exponents));
	machine->layout = (struct engine_layout){ machine->exponents, lanes, registers };
	machine->prepared = xcalloc(registers, sizeof(bool));

	int rc = backend_choose(gpu, backend, machine->layout, &machine->backend);

	if (rc == 0)
		rc = open_engine(machine, 0);
	/* With little local memory, only the denser integer words reach the largest exponents. */
	if (rc == -ENOTSUP && backend == BACKEND_AUTO && machine->backend == BACKEND_FP64) {
		close_engine(machine);
		machine->backend = BACKEND_INTEGER;
		rc = open_engine(machine, 0);
	}
	if (rc < 0)
		machine_close(machine);
	else
		*ret = machine;
	return rc;
}

void machine_close(struct machine *machine)
{
	if (!machine)
		return;
	close_engine(machine);
	free(machine->prepared);
	free(machine->exponents);
	free(machine);
}

int machine_enlarge(struct machine *machine)
{
	const uint32_t length = machine_info(machine).length;

	close_engine(machine);
	memset(machine->prepared, 0, machine->layout.registers * sizeof(bool));

	const int rc = open_engine(machine, length);

	if (rc != -ENOTSUP && rc != -EDOM)
		return rc;
	close_engine(machine);
	/* Words can get no shorter. Long before that, round-off has stopped being the cause of errors. */
	if (machine->exponents[0] < GMP_STANDS_IN_BELOW_EXPONENT)
		machine->backend = BACKEND_GMP;
	return open_engine(machine, length - 1);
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
