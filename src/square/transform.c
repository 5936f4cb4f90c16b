#include "square/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/failure.h"
#include "gpu/buffer.h"
#include "square/passes.h"
#include "square/words.h"

enum {
	/* Squarings in a slice. NVIDIA's driver spins a core while about a thousand launches are queued. */
	MOST_STEP_ROWS = 192,
	MOST_STEPS = 256 << 10,      /* over all lanes */
	LARGE_LANE_WORDS = 32 << 10, /* from here on, a lane is worth a transfer of its own */
};

#define SLOWEST_WORDS_PER_SECOND 2e7

/* A copy on the host of a register's lanes, or of one large lane. It lasts until the next operation, so that small
 * lanes share one transfer. */
struct mirror {
	char *bytes;
	size_t offset, size; /* in the register */
	bool changed;
};

struct transform_engine {
	struct engine engine;
	struct gpu *gpu;
	struct plan plan;
	struct engine_layout layout;
	struct stream *stream;
	struct passes *passes;
	cl_mem *registers; /* and after them a spare one */
	struct mirror *mirrors;
	char *spare_mirror; /* the bytes of the last one: fresh pages cost as much as converting them */
	uint32_t step_rows;
	struct step *steps[2]; /* for the slice being filled, and for the one in flight */
	struct pace pace;      /* in squarings */
	double queued;         /* squarings in the open slice */
	bool unchecked;        /* work was queued since round-off was last read */
	double round_off;
};

static struct transform_engine *self_of(const struct engine *engine)
{
	return (struct transform_engine *)engine;
}

static cl_mem *spare_of(const struct transform_engine *self)
{
	return &self->registers[self->layout.registers];
}

static size_t register_bytes(const struct transform_engine *self)
{
	return self->layout.lanes * passes_lane_bytes(&self->plan);
}

static void transform_close(struct engine *engine)
{
	struct transform_engine *self = self_of(engine);

	stream_return(self->stream);
	passes_close(self->passes);
	for (unsigned reg = 0; reg <= self->layout.registers; reg++) {
		buffer_return(self->gpu, self->registers[reg]);
		free(self->mirrors[reg].bytes);
	}
	free(self->steps[0]);
	free(self->steps[1]);
	free(self->spare_mirror);
	free(self->mirrors);
	free(self->registers);
	free(self);
}

static struct machine_info transform_info(const struct engine *engine)
{
	const struct transform_engine *self = self_of(engine);

	return (struct machine_info){
		.backend = self->plan.backend,
		.length = self->plan.words,
		.register_bytes = register_bytes(self),
		.stride = ceil(self->pace.units_per_second * STRIDE_SECONDS),
		.round_off = self->round_off,
	};
}

static bool lanes_travel_alone(const struct transform_engine *self)
{
	return self->layout.lanes == 1 || self->plan.words >= LARGE_LANE_WORDS;
}

/* Lends the lane's words through *ret. */
static int mirror_open(struct transform_engine *self, unsigned reg, size_t lane, bool needs_contents, char **ret)
{
	const size_t lane_bytes = passes_lane_bytes(&self->plan);
	struct mirror *mirror = &self->mirrors[reg];
	int rc = 0;

	if (!mirror->bytes) {
		mirror->offset = lanes_travel_alone(self) ? lane * lane_bytes : 0;
		mirror->size = lanes_travel_alone(self) ? words_bytes(&self->plan) : register_bytes(self);
		/* Cleared, so that a read that fails unseen cannot make two registers look equal. */
		mirror->bytes =
			self->spare_mirror ? memset(self->spare_mirror, 0, mirror->size) : xcalloc(1, mirror->size);
		self->spare_mirror = NULL;
		if (needs_contents || !lanes_travel_alone(self))
			rc = stream_read(self->stream, self->registers[reg], mirror->offset, mirror->size,
					 mirror->bytes);
	}
	*ret = mirror->bytes + (lane * lane_bytes - mirror->offset);
	return rc;
}

static int mirrors_close(struct transform_engine *self)
{
	int rc = 0;

	for (unsigned reg = 0; reg < self->layout.registers; reg++) {
		struct mirror *mirror = &self->mirrors[reg];

		if (rc == 0 && mirror->changed)
			rc = stream_write_now(self->stream, self->registers[reg], mirror->offset, mirror->size,
					      mirror->bytes);
		if (self->spare_mirror)
			free(mirror->bytes);
		else
			self->spare_mirror = mirror->bytes;
		*mirror = (struct mirror){ 0 };
	}
	return rc;
}

static int mirrors_release(struct transform_engine *self)
{
	return lanes_travel_alone(self) ? mirrors_close(self) : 0;
}

static int transform_finish(struct engine *engine)
{
	struct transform_engine *self = self_of(engine);
	double round_off = 0;
	const int rc = self->unchecked ? passes_round_off(self->passes, &round_off) : 0;

	self->unchecked = false;
	self->queued = 0;
	if (rc < 0)
		return rc;
	if (isnan(round_off))
		return fail(-ERANGE, "a value overflowed in a transform of %" PRIu32 " words", self->plan.words);
	self->round_off = MAX(self->round_off, round_off);
	if (round_off > ROUND_OFF_LIMIT)
		return fail(-ERANGE, "round-off reached %.3f in a transform of %" PRIu32 " words", round_off,
			    self->plan.words);
	return 0;
}

static int transform_load(struct engine *engine, unsigned reg, size_t lane, const mpz_t value)
{
	struct transform_engine *self = self_of(engine);
	char *words;
	const int rc = mirror_open(self, reg, lane, false, &words);

	if (rc < 0)
		return rc;
	words_from_number(&self->plan, self->layout.exponents[lane], value, words);
	self->mirrors[reg].changed = true;
	return mirrors_release(self);
}

static int transform_store(struct engine *engine, unsigned reg, size_t lane, mpz_t value)
{
	struct transform_engine *self = self_of(engine);
	char *words = NULL;
	int rc = transform_finish(engine);

	if (rc == 0)
		rc = mirror_open(self, reg, lane, true, &words);
	if (rc < 0)
		return rc;
	words_to_number(&self->plan, self->layout.exponents[lane], words, value);
	return mirrors_release(self);
}

/* Every operation on the device starts here. */
static int operation_start(struct transform_engine *self)
{
	self->unchecked = true;
	return mirrors_close(self);
}

static int submit(struct transform_engine *self)
{
	const double queued = self->queued;

	self->queued = 0;
	return stream_submit(self->stream, &self->pace, queued);
}

/* Counts an operation that was queued, as so many squarings, and ends the slice if that fills it. */
static int operation_end(struct transform_engine *self, int rc, double squarings)
{
	self->queued += squarings;
	return rc == 0 && self->queued >= pace_units(&self->pace, self->gpu) ? submit(self) : rc;
}

static struct step step_of(const struct transform_engine *self, const struct run *run, size_t lane, uint32_t index)
{
	const uint64_t p = self->layout.exponents[lane], words = self->plan.words;
	const struct run_step next = run_next(run, lane, p, index);
	struct step step = STEP_PLAIN;

	if (next.triples)
		step.factor = 3;
	if (next.subtracts) {
		step.word = next.bit * words / p;
		step.bit = next.bit - DIVIDE_UP(p * step.word, words);
	}
	return step;
}

static unsigned greatest_factor(const struct step *steps, size_t lanes)
{
	unsigned factor = 0;

	for (size_t lane = 0; lane < lanes; lane++)
		factor = MAX(factor, steps[lane].factor);
	return factor;
}

/* Queues the squarings from first on as one slice. A lane rests, half transformed, before its last squaring; all
 * lanes take that one together, as number total - 1, and it leaves words. */
static int square_slice(struct transform_engine *self, cl_mem reg, const struct run *run, uint32_t first,
			uint32_t count, uint32_t total)
{
	struct step *const steps = self->steps[0], *step = steps;

	self->steps[0] = self->steps[1];
	self->steps[1] = steps;
	for (uint32_t i = first; i < first + count; i++)
		for (size_t lane = 0; lane < self->layout.lanes; lane++) {
			const uint32_t own = run->counts[lane];

			if (i + 1 < own)
				*step++ = step_of(self, run, lane, i);
			else
				*step++ = i + 1 == total && own > 0 ? step_of(self, run, lane, own - 1) : STEP_REST;
		}

	int rc = passes_set_steps(self->passes, steps, count);

	for (uint32_t row = 1; rc == 0 && row <= count; row++) {
		const unsigned factor = greatest_factor(steps + (row - 1) * self->layout.lanes, self->layout.lanes);

		rc = passes_rows(self->passes, ROW_SQUARE, reg, row);
		if (rc == 0 && first + row < total)
			rc = passes_carry(self->passes, reg, row, factor);
		else if (rc == 0)
			rc = passes_end(self->passes, reg, row);
	}
	self->queued += count;
	return rc < 0 ? rc : submit(self);
}

static int transform_square(struct engine *engine, unsigned reg, const struct run *run)
{
	struct transform_engine *self = self_of(engine);
	uint32_t total = 0;

	for (size_t lane = 0; lane < self->layout.lanes; lane++)
		total = MAX(total, run->counts[lane]);
	if (total == 0)
		return 0;

	int rc = operation_start(self);

	if (rc == 0 && total > 1)
		rc = passes_start_carrying(self->passes);
	if (rc == 0)
		rc = passes_begin(self->passes, self->registers[reg]);
	for (uint32_t done = 0; rc == 0 && done < total;) {
		/* Equal slices: behind a short one the device would run dry while the next was queued. */
		const uint32_t most = CLAMP(pace_units(&self->pace, self->gpu), 1, self->step_rows),
			       left = total - done;
		const uint32_t count = left / DIVIDE_UP(left, most);

		rc = square_slice(self, self->registers[reg], run, done, count, total);
		done += count;
	}
	return rc;
}

static int prepare(struct transform_engine *self, cl_mem dst, cl_mem src)
{
	const int rc = passes_begin(self->passes, src);

	return rc < 0 ? rc : passes_rows(self->passes, ROW_PREPARE, dst, 0);
}

static int transform_prepare(struct engine *engine, unsigned dst, unsigned src)
{
	struct transform_engine *self = self_of(engine);
	const int rc = operation_start(self);

	return rc < 0 ? rc : operation_end(self, prepare(self, self->registers[dst], self->registers[src]), 0.8);
}

static int transform_multiply(struct engine *engine, unsigned dst, unsigned src, bool src_is_prepared)
{
	struct transform_engine *self = self_of(engine);
	const bool needs_preparing = !src_is_prepared && src != dst;
	cl_mem operand = needs_preparing ? *spare_of(self) : self->registers[src];
	int rc = operation_start(self);

	if (rc == 0 && needs_preparing)
		rc = prepare(self, operand, self->registers[src]);
	if (rc == 0)
		rc = passes_begin(self->passes, self->registers[dst]);
	if (rc == 0)
		rc = passes_rows(self->passes, src == dst ? ROW_SQUARE : ROW_MULTIPLY, operand, 0);
	if (rc == 0)
		rc = passes_end(self->passes, self->registers[dst], 0);
	return operation_end(self, rc, needs_preparing ? 2.3 : 1.5);
}

static int transform_add(struct engine *engine, struct sum sum)
{
	struct transform_engine *self = self_of(engine);
	cl_mem result = *spare_of(self);
	int rc = operation_start(self);

	if (rc == 0)
		rc = passes_add(self->passes, result, self->registers[sum.a], self->registers[sum.b], sum.sign,
				sum.constant);
	*spare_of(self) = self->registers[sum.dst];
	self->registers[sum.dst] = result;
	return operation_end(self, rc, 0.4);
}

static int acquire(struct transform_engine *self)
{
	int rc = stream_lease(self->gpu, &self->stream);

	for (unsigned reg = 0; rc == 0 && reg <= self->layout.registers; reg++) {
		rc = buffer_lease(self->gpu, register_bytes(self), &self->registers[reg]);
		if (rc == 0)
			rc = stream_zero(self->stream, self->registers[reg], 0, register_bytes(self));
	}
	return rc < 0 ? rc
		      : passes_open(self->gpu, self->stream, &self->plan, self->layout, self->step_rows, &self->passes);
}

int transform_engine_open(struct gpu *gpu, const struct plan *plan, struct engine_layout layout, struct engine **ret)
{
	static const struct engine_operations operations = {
		.close = transform_close,
		.info = transform_info,
		.load = transform_load,
		.store = transform_store,
		.finish = transform_finish,
		.square = transform_square,
		.multiply = transform_multiply,
		.prepare = transform_prepare,
		.add = transform_add,
	};

	if (layout.exponents[0] < length_least_exponent(plan->words) ||
	    layout.exponents[layout.lanes - 1] > length_greatest_exponent(plan->backend, plan->words))
		return fail(-EDOM, "a transform of %" PRIu32 " words does not take these exponents", plan->words);

	struct transform_engine *self = xcalloc(1, sizeof(*self));

	*self = (struct transform_engine){
		.engine = { &operations },
		.gpu = gpu,
		.plan = *plan,
		.layout = layout,
		.registers = xcalloc(layout.registers + 1, sizeof(cl_mem)),
		.mirrors = xcalloc(layout.registers + 1, sizeof(struct mirror)),
		.step_rows = CLAMP(MOST_STEPS / layout.lanes, 1, MOST_STEP_ROWS),
		.pace = { SLOWEST_WORDS_PER_SECOND / plan->words / layout.lanes },
	};
	for (int i = 0; i < 2; i++)
		self->steps[i] = xcalloc(self->step_rows * layout.lanes, sizeof(struct step));

	const int rc = acquire(self);

	if (rc < 0)
		transform_close(&self->engine);
	else
		*ret = &self->engine;
	return rc;
}
