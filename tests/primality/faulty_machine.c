/* Stands between the tasks and the register machine, and does what struct bench says. */
#include "primality/harness.h"
#include "square/machine.h"

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker chooses these names
#define WRAPPED(function) typeof(function) __real_##function, __wrap_##function

WRAPPED(machine_open);
WRAPPED(machine_enlarge);
WRAPPED(machine_info);
WRAPPED(machine_store);
WRAPPED(machine_prepare);
WRAPPED(machine_multiply);
WRAPPED(machine_square);
WRAPPED(machine_square_minus_two);
WRAPPED(machine_square_times_three);

struct bench bench;

/* Of the machine that is open. */
static struct {
	size_t lanes;
	uint64_t last_exponent;
	unsigned plain_registers; /* none below this has been prepared */
	bool round_off;
} shape;

int __wrap_machine_open(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t lanes,
			unsigned registers, struct machine **ret)
{
	shape = (typeof(shape)){ lanes, exponents[lanes - 1], registers };
	bench.most_lanes = MAX(bench.most_lanes, lanes);
	return __real_machine_open(gpu, backend, exponents, lanes, registers, ret);
}

int __wrap_machine_enlarge(struct machine *machine)
{
	bench.enlargements++;
	shape.round_off = false;
	return __real_machine_enlarge(machine);
}

struct machine_info __wrap_machine_info(const struct machine *machine)
{
	struct machine_info info = __real_machine_info(machine);

	info.stride = bench.stride ?: info.stride;
	return info;
}

int __wrap_machine_store(struct machine *machine, unsigned reg, size_t lane, mpz_t value)
{
	return shape.round_off ? fail(-ERANGE, "round-off") : __real_machine_store(machine, reg, lane, value);
}

int __wrap_machine_prepare(struct machine *machine, unsigned dst, unsigned src)
{
	shape.plain_registers = MIN(shape.plain_registers, dst);
	return __real_machine_prepare(machine, dst, src);
}

static void strike(struct machine *machine, unsigned reg)
{
	mpz_t value;

	mpz_init(value);
	if (bench.fault == FAULT_FLIP_ANY)
		reg = test_random_below(shape.plain_registers);
	if (bench.fault == FAULT_FLIP || bench.fault == FAULT_FLIP_ANY) {
		ck_ok(__real_machine_store(machine, reg, shape.lanes - 1, value));
		mpz_combit(value, test_random_below(shape.last_exponent));
	}
	ck_ok(machine_load(machine, reg, shape.lanes - 1, value));
	shape.round_off = bench.fault == FAULT_ROUND_OFF;
	bench.faults++;
	bench.fault_at += bench.fault_every;
	bench.fault = bench.fault_every ? bench.fault : FAULT_NONE;
	mpz_clear(value);
}

/* Strikes if it is time. Returns how many of count operations can go by before the next strike. */
static uint32_t admit(struct machine *machine, unsigned reg, uint32_t count)
{
	if (bench.fault && count > 0 && bench.operations == bench.fault_at)
		strike(machine, reg);
	if (bench.fault && bench.fault_at > bench.operations)
		count = MIN(count, bench.fault_at - bench.operations);
	bench.operations += count;
	return count;
}

int __wrap_machine_multiply(struct machine *machine, unsigned dst, unsigned src)
{
	bench.products += admit(machine, dst, 1);
	return __real_machine_multiply(machine, dst, src);
}

/* Cuts a run of squarings where a fault strikes. */
static int square(struct machine *machine, unsigned reg, const uint32_t *counts, uint64_t *shifts,
		  const mpz_srcptr *digits)
{
	uint32_t *piece = memcpy(xcalloc(shape.lanes, sizeof(*piece)), counts, shape.lanes * sizeof(*piece));
	uint32_t left = counts[shape.lanes - 1];
	mpz_t high;
	int rc;

	mpz_init(high);
	do {
		left -= piece[shape.lanes - 1] = admit(machine, reg, left);
		if (digits) {
			ck_assert_uint_eq(shape.lanes, 1);
			mpz_fdiv_q_2exp(high, digits[0], left);
			rc = __real_machine_square_times_three(machine, reg, piece, &(mpz_srcptr){ high });
		} else {
			rc = shifts ? __real_machine_square_minus_two(machine, reg, piece, shifts)
				    : __real_machine_square(machine, reg, piece);
		}
		memset(piece, 0, shape.lanes * sizeof(*piece));
	} while (left > 0 && rc == 0);
	mpz_clear(high);
	free(piece);
	return rc;
}

int __wrap_machine_square(struct machine *machine, unsigned reg, const uint32_t *counts)
{
	return square(machine, reg, counts, NULL, NULL);
}

int __wrap_machine_square_minus_two(struct machine *machine, unsigned reg, const uint32_t *counts, uint64_t *shifts)
{
	return square(machine, reg, counts, shifts, NULL);
}

int __wrap_machine_square_times_three(struct machine *machine, unsigned reg, const uint32_t *counts,
				      const mpz_srcptr *digits)
{
	return square(machine, reg, counts, NULL, digits);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
