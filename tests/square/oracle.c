#include "square/oracle.h"

#include "gpu/program.h"
#include "square/planes.h"

enum {
	REGISTERS = 3,
	MOST_SQUARINGS = 4,
};

struct plan forced_plan;
const char *forced_options;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap fixes these names */
typeof(plan_choose) __real_plan_choose, __wrap_plan_choose;
typeof(program_lease) __real_program_lease, __wrap_program_lease;

int __wrap_plan_choose(const struct device_info *device, enum backend backend, const uint64_t *exponents, size_t lanes,
		       uint32_t longer_than, struct plan *ret)
{
	if (forced_plan.words == 0)
		return __real_plan_choose(device, backend, exponents, lanes, longer_than, ret);
	*ret = forced_plan;
	return 0;
}

int __wrap_program_lease(struct gpu *gpu, struct program_recipe recipe, struct program **ret)
{
	char *options = xasprintf("%s %s", recipe.options, forced_options ? forced_options : "");

	recipe.options = forced_options ? options : recipe.options;

	const int rc = __real_program_lease(gpu, recipe, ret);

	free(options);
	return rc;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct shape shape_of(const unsigned radices[3], bool rows, struct crew crew)
{
	const unsigned threads = radices[1] * radices[rows ? 0 : 2] + crew.spare_threads, teams = MAX(crew.teams, 1);
	struct shape shape = {
		.radices = { radices[0], radices[1], radices[2] },
		.threads = DIVIDE_UP(threads, teams) * teams,
		.planes = 1,
		.teams = teams,
		.registers = 128,
	};

	planes_pad(&shape, INT64_MAX);
	return shape;
}

struct plan plan_of(enum backend backend, const unsigned columns[3], unsigned middle, const unsigned rows[3],
		    struct crew crew)
{
	struct plan plan = {
		.backend = backend,
		.columns = shape_of(columns, false, crew),
		.rows = shape_of(rows, true, crew),
		.middle = middle,
	};

	plan.words = 2 * shape_length(&plan.columns) * middle * shape_length(&plan.rows);
	return plan;
}

void oracle_reduce(mpz_t value, uint64_t p)
{
	mpz_t modulus;

	mpz_init(modulus);
	mpz_setbit(modulus, p);
	mpz_sub_ui(modulus, modulus, 1);
	mpz_mod(value, value, modulus);
	mpz_clear(modulus);
}

void assert_lane(struct machine *machine, unsigned reg, size_t lane, uint64_t p, const mpz_t expected)
{
	mpz_t got;

	mpz_init(got);
	ck_ok(machine_store(machine, reg, lane, got));
	ck_assert_msg(mpz_cmp(got, expected) == 0, "p = %lu, length %u, register %u: %016lx..., not %016lx...", p,
		      machine_info(machine).length, reg, mpz_get_ui(got), mpz_get_ui(expected));
	mpz_clear(got);
}

struct lane_model {
	uint64_t p;
	mpz_t values[REGISTERS], digit;
};

struct model {
	struct machine *machine;
	struct lane_model *lanes;
	size_t count;
};

enum operation {
	LOAD,
	SQUARE,
	MINUS_TWO,
	TIMES_THREE,
	MULTIPLY,
	MULTIPLY_PREPARED,
	COPY,
	ADD,
	SUBTRACT,
	ADD_CONSTANT,
	OPERATION_COUNT,
};

/* Half are uniform. The rest are long runs of bits, perhaps negative or longer than the modulus. */
static void load_random(const struct model *model, unsigned reg, size_t lane, bool uniform)
{
	struct lane_model *own = &model->lanes[lane];

	if (uniform)
		mpz_urandomb(own->values[reg], test_random(), own->p);
	else
		mpz_rrandomb(own->values[reg], test_random(), own->p * (1 + test_random_below(3)));
	if (test_random_below(2))
		mpz_neg(own->values[reg], own->values[reg]);
	ck_ok(machine_load(model->machine, reg, lane, own->values[reg]));
}

static void model_squarings(struct lane_model *own, enum operation operation, unsigned reg, uint32_t count,
			    uint64_t *shift)
{
	mpz_t power;

	mpz_init(power);
	while (count-- > 0) {
		mpz_mul(own->values[reg], own->values[reg], own->values[reg]);
		if (operation == TIMES_THREE && mpz_tstbit(own->digit, count))
			mpz_mul_ui(own->values[reg], own->values[reg], 3);
		if (operation == MINUS_TWO) {
			*shift = 2 * *shift % own->p;
			mpz_ui_pow_ui(power, 2, *shift + 1);
			mpz_sub(own->values[reg], own->values[reg], power);
		}
		oracle_reduce(own->values[reg], own->p);
	}
	mpz_clear(power);
}

/* The last lane takes the most squarings, and the others any number down to none. */
static void square_randomly(const struct model *model, enum operation operation, unsigned reg)
{
	uint32_t *counts = xcalloc(model->count, sizeof(*counts));
	uint64_t *shifts = xcalloc(2 * model->count, sizeof(*shifts)), *expected_shifts = shifts + model->count;
	mpz_srcptr *digits = xcalloc(model->count, sizeof(mpz_srcptr));

	for (size_t lane = 0; lane < model->count; lane++) {
		struct lane_model *own = &model->lanes[lane];

		counts[lane] = lane + 1 == model->count ? MOST_SQUARINGS : test_random_below(MOST_SQUARINGS + 1);
		/* The first of these puts the subtraction at bit 0, across the end of the number. */
		shifts[lane] = expected_shifts[lane] = test_random_below(2) ? own->p / 2 : test_random_below(own->p);
		mpz_set_ui(own->digit, test_random_below(2 << MOST_SQUARINGS) | 4);
		digits[lane] = own->digit;
		model_squarings(own, operation, reg, counts[lane], &expected_shifts[lane]);
	}
	if (operation == SQUARE)
		ck_ok(machine_square(model->machine, reg, counts));
	else if (operation == MINUS_TWO)
		ck_ok(machine_square_minus_two(model->machine, reg, counts, shifts));
	else
		ck_ok(machine_square_times_three(model->machine, reg, counts, digits));
	ck_assert_mem_eq(shifts, expected_shifts, model->count * sizeof(*shifts));
	free(digits);
	free(shifts);
	free(counts);
}

static int32_t random_constant(void)
{
	const int32_t choices[] = { INT32_MIN, INT32_MAX, -2, 1, (int32_t)test_random_below(UINT32_MAX) };

	return choices[test_random_below(ARRAY_LENGTH(choices))];
}

static void combine(const struct model *model, enum operation operation, unsigned dst, unsigned a, unsigned b)
{
	const int32_t constant = random_constant();

	if (operation == MULTIPLY)
		ck_ok(machine_multiply(model->machine, dst, a));
	else if (operation == COPY)
		ck_ok(machine_copy(model->machine, dst, a));
	else if (operation == ADD_CONSTANT)
		ck_ok(machine_add_constant(model->machine, dst, constant));
	else
		ck_ok((operation == ADD ? machine_add : machine_subtract)(model->machine, dst, a, b));
	for (size_t lane = 0; lane < model->count; lane++) {
		mpz_t *values = model->lanes[lane].values;

		if (operation == MULTIPLY)
			mpz_mul(values[dst], values[dst], values[a]);
		else if (operation == COPY)
			mpz_set(values[dst], values[a]);
		else if (operation == ADD_CONSTANT)
			(constant < 0 ? mpz_sub_ui : mpz_add_ui)(values[dst], values[dst], labs(constant));
		else
			(operation == ADD ? mpz_add : mpz_sub)(values[dst], values[a], values[b]);
	}
}

/* Uses one prepared operand twice, and then makes its register plain again. */
static void multiply_by_prepared(const struct model *model, unsigned dst, unsigned src)
{
	const unsigned prepared = (dst + 1) % REGISTERS;

	ck_ok(machine_prepare(model->machine, prepared, src));
	for (size_t lane = 0; lane < model->count; lane++) {
		mpz_t *values = model->lanes[lane].values;

		mpz_mul(values[prepared], values[src], values[src]);
		mpz_mul(values[dst], values[dst], values[prepared]);
	}
	ck_ok(machine_multiply(model->machine, dst, prepared));
	ck_ok(machine_multiply(model->machine, dst, prepared));
	for (size_t lane = 0; lane < model->count; lane++)
		load_random(model, prepared, lane, true);
}

static void operate(const struct model *model, enum operation operation, unsigned dst)
{
	if (operation == LOAD)
		load_random(model, dst, test_random_below(model->count), test_random_below(2));
	else if (operation == SQUARE || operation == MINUS_TWO || operation == TIMES_THREE)
		square_randomly(model, operation, dst);
	else if (operation == MULTIPLY_PREPARED)
		multiply_by_prepared(model, dst, test_random_below(REGISTERS));
	else
		combine(model, operation, dst, test_random_below(REGISTERS), test_random_below(REGISTERS));
}

static void compare(const struct model *model)
{
	for (unsigned reg = 0; reg < REGISTERS; reg++)
		for (size_t lane = 0; lane < model->count; lane++) {
			struct lane_model *own = &model->lanes[lane];

			oracle_reduce(own->values[reg], own->p);
			assert_lane(model->machine, reg, lane, own->p, own->values[reg]);
		}
}

void check_against_oracle(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t lanes,
			  unsigned rounds)
{
	struct model model = { NULL, xcalloc(lanes, sizeof(struct lane_model)), lanes };

	ck_ok(machine_open(gpu, backend, exponents, lanes, REGISTERS, &model.machine));
	ck_assert_int_eq(machine_info(model.machine).backend, backend);
	for (size_t lane = 0; lane < lanes; lane++) {
		struct lane_model *own = &model.lanes[lane];

		own->p = exponents[lane];
		mpz_inits(own->values[0], own->values[1], own->values[2], own->digit, NULL);
	}
	compare(&model);
	for (unsigned round = 0; round < OPERATION_COUNT + rounds; round++) {
		const unsigned dst = test_random_below(REGISTERS);

		/* Sums and copies soon leave only zeros, which every back end gets right. */
		for (size_t i = 0; i < REGISTERS * lanes && round % 4 == 0; i++)
			load_random(&model, i / lanes, i % lanes, true);
		operate(&model, round < OPERATION_COUNT ? round : test_random_below(OPERATION_COUNT), dst);
		compare(&model);
	}
	machine_close(model.machine);
	for (size_t lane = 0; lane < lanes; lane++) {
		struct lane_model *own = &model.lanes[lane];

		mpz_clears(own->values[0], own->values[1], own->values[2], own->digit, NULL);
	}
	free(model.lanes);
}
