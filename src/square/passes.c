#include "square/passes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "gpu/buffer.h"
#include "gpu/program.h"
#include "square/tables.h"

enum kernel {
	COLUMNS_BEGIN,
	COLUMNS_END,
	ADD_RESIDUES,
	COLUMNS_STEP,
	COLUMNS_STEP_WIDE,
	ROWS_SQUARE, /* these three in the order of enum row_work */
	ROWS_MULTIPLY,
	ROWS_PREPARE,
	MIDDLE_FORWARD,
	MIDDLE_INVERSE,
	KERNEL_COUNT,
};

static const char *const kernel_names[KERNEL_COUNT] = {
	"columns_begin", "columns_end",   "add_residues", "columns_step",   "columns_step_wide",
	"rows_square",   "rows_multiply", "rows_prepare", "middle_forward", "middle_inverse",
};

enum buffer {
	MATRIX,
	MAILBOXES,
	STAMPS,
	STEPS,
	WORST,
	COLUMN_TWIDDLES,
	ROW_TWIDDLES,
	TURNS,
	MIDDLE_TWIDDLES,
	LANES,
	BUFFER_COUNT,
};

struct passes {
	struct gpu *gpu;
	struct stream *stream;
	const struct plan *plan;
	uint32_t lanes, strips, narrow_factor;
	uint32_t relays; /* launched so far */
	struct program *columns, *rows;
	cl_kernel kernels[KERNEL_COUNT];
	cl_mem buffers[BUFFER_COUNT];
};

size_t passes_lane_bytes(const struct plan *plan)
{
	const uint32_t column_length = shape_length(&plan->columns);

	return (size_t)(plan->words / column_length) * (column_length + 2) * sizeof(uint64_t);
}

static size_t mailbox_bytes(const struct passes *passes)
{
	const struct plan *plan = passes->plan;
	const size_t mailboxes = 2 * (plan->racks + 1) * shape_length(&plan->columns);
	const size_t flags = PLAN_MOST_SEGMENTS + 2 * (passes->strips + plan->segments);

	return passes->lanes * (mailboxes + flags) * sizeof(uint32_t);
}

static size_t row_groups(const struct plan *plan)
{
	return shape_length(&plan->columns) * plan->middle / 2 + 1 + 2 * plan->relay.lag;
}

static void print_roots(FILE *out, const char *name, const struct field *field, unsigned radix)
{
	fprintf(out, " -DROOTS_%s=", name);
	for (unsigned k = 0; k < radix; k++) {
		const struct complex_bits root = field_root(field, k, radix);

		fprintf(out, "%s%#" PRIx64 "ul,%#" PRIx64 "ul", k ? "," : "", root.x, root.y);
	}
}

static void print_row_options(FILE *out, const struct plan *plan, const struct field *field)
{
	if (plan->relay.lag)
		fprintf(out, " -DBAND=%u -DMIDDLE_ROUNDS=%u -DLAG=%u", plan->relay.band,
			relay_rounds(&plan->rows, plan->middle), plan->relay.lag);
	else
		fprintf(out, " -DBAND=%u -DMIDDLE_ROUNDS=1", shape_length(&plan->columns) / 2);
	if (plan->middle > 1)
		print_roots(out, "MIDDLE", field, plan->middle);
}

static char *build_options(const struct passes *passes, const struct field *field, bool rows)
{
	const struct plan *plan = passes->plan;
	const struct shape *shape = rows ? &plan->rows : &plan->columns;
	const unsigned capability = gpu_device(passes->gpu)->nvidia_capability;
	char *options = NULL, *arithmetic = field_options(field);
	size_t size;
	FILE *out = xmemstream(&options, &size);

	fprintf(out, "%s -DCOLUMN_LENGTH=%u -DMIDDLE=%u -DROW_LENGTH=%u -DMANY_LANES=%d -DAHEAD=%u", arithmetic,
		shape_length(&plan->columns), plan->middle, shape_length(&plan->rows), passes->lanes > 1, plan->ahead);
	fprintf(out, " -DROWS=%d -DTHREADS=%u -DPLANES=%u", rows, shape->threads, shape->planes);
	fprintf(out, " -DTEAMS=%u -DA_STRIDE=%u -DB_STRIDE=%u -DINTERLEAVE=%u", shape->teams, shape->strides[0],
		shape->strides[1], plan->columns.radices[0]);
	for (int stage = 0; stage < 3; stage++) {
		const char name[] = { 'A' + stage, 0 };

		fprintf(out, " -DRADIX_%s=%u", name, shape->radices[stage]);
		print_roots(out, name, field, shape->radices[stage]);
	}
	if (rows)
		print_row_options(out, plan, field);
	if (!rows && plan->segments)
		fprintf(out, " -DSEGMENTS=%u -DMOST_SEGMENTS=%d -DRACKS=%u -DWIDE=%d", plan->segments,
			PLAN_MOST_SEGMENTS, plan->racks, passes->narrow_factor < 3);
	if (capability)
		fprintf(out, " -DPTX=%u -cl-nv-maxrregcount=%u", capability, shape->registers);
	if (fclose(out) != 0)
		abort();
	free(arithmetic);
	return options;
}

static bool is_needed(const struct passes *passes, enum kernel kernel)
{
	if (kernel == COLUMNS_STEP || kernel == COLUMNS_STEP_WIDE)
		return passes->plan->segments && (kernel == COLUMNS_STEP || passes->narrow_factor < 3);
	return kernel < MIDDLE_FORWARD || (passes->plan->middle > 1 && !passes->plan->relay.lag);
}

static int build(struct passes *passes, const struct field *field, bool rows)
{
	const struct plan *plan = passes->plan;
	const struct field_files own = field_files(field, gpu_device(passes->gpu)->is_cpu);
	/* clang-format off */
	const char *const column_files[] = {
		"square/common.cl", own.real, own.complex, "square/dft.cl", "square/cache.cl", "square/matrix.cl",
		"square/transform.cl", "square/positions.cl", own.carry, "square/words.cl", "square/columns.cl",
		plan->segments ? "square/fused.cl" : NULL, NULL,
	};
	const char *const row_files[] = {
		"square/common.cl", own.real, own.complex, "square/dft.cl", "square/cache.cl", "square/matrix.cl",
		"square/transform.cl", "square/rows.cl", plan->middle > 1 ? "square/middle.cl" : NULL,
		plan->relay.lag ? "square/relay.cl" : NULL, NULL,
	};
	/* clang-format on */
	struct program **program = rows ? &passes->rows : &passes->columns;
	char *options = build_options(passes, field, rows);
	int rc = program_lease(passes->gpu, (struct program_recipe){ rows ? row_files : column_files, options },
			       program);

	for (int k = rows ? ROWS_SQUARE : 0; rc == 0 && k < (rows ? KERNEL_COUNT : ROWS_SQUARE); k++)
		if (is_needed(passes, k))
			rc = program_kernel(*program, kernel_names[k], &passes->kernels[k]);
	free(options);
	return rc;
}

static int fill_buffers(struct passes *passes, const struct field *field, struct engine_layout layout,
			uint32_t step_rows)
{
	const struct plan *plan = passes->plan;
	const size_t sizes[BUFFER_COUNT] = {
		[MATRIX] = layout.lanes * passes_lane_bytes(plan),
		[MAILBOXES] = plan->segments ? mailbox_bytes(passes) : 1,
		[STAMPS] = layout.lanes * 2 * row_groups(plan) * sizeof(uint32_t),
		[STEPS] = (step_rows + 1) * layout.lanes * sizeof(struct step),
	};
	table tables[BUFFER_COUNT] = { 0 };
	int rc = 0;

	*vector_push(&tables[WORST]) = 0;
	table_twiddles(&tables[COLUMN_TWIDDLES], field, &plan->columns, false);
	table_twiddles(&tables[ROW_TWIDDLES], field, &plan->rows, true);
	table_turns(&tables[TURNS], field, plan);
	table_middle(&tables[MIDDLE_TWIDDLES], field, plan);
	for (size_t lane = 0; lane < layout.lanes; lane++) {
		memcpy(vector_push(&tables[STEPS]), &STEP_PLAIN, sizeof(struct step));
		table_lane(&tables[LANES], field, plan, layout.exponents[lane]);
	}
	for (int i = 0; rc == 0 && i < BUFFER_COUNT; i++) {
		const size_t bytes = tables[i].count * sizeof(uint64_t);

		rc = buffer_lease(passes->gpu, MAX(sizes[i], bytes), &passes->buffers[i]);
		if (rc == 0 && bytes > 0)
			rc = stream_write_now(passes->stream, passes->buffers[i], 0, bytes, tables[i].items);
	}
	for (int i = 0; i < BUFFER_COUNT; i++)
		vector_free(&tables[i]);
	return rc ?: stream_zero(passes->stream, passes->buffers[STAMPS], 0, sizes[STAMPS]);
}

int passes_open(struct gpu *gpu, struct stream *stream, const struct plan *plan, struct engine_layout layout,
		uint32_t step_rows, struct passes **ret)
{
	const struct field field = field_make(plan->backend, plan->words);
	struct passes *passes = xcalloc(1, sizeof(*passes));

	*passes = (struct passes){
		.gpu = gpu,
		.stream = stream,
		.plan = plan,
		.lanes = layout.lanes,
		.strips = plan->words / 4 / shape_length(&plan->columns),
		.narrow_factor = plan_narrow_factor(plan, layout.exponents[layout.lanes - 1]),
	};

	int rc = fill_buffers(passes, &field, layout, step_rows);

	if (rc == 0)
		rc = build(passes, &field, false);
	if (rc == 0)
		rc = build(passes, &field, true);
	if (rc < 0)
		passes_close(passes);
	else
		*ret = passes;
	return rc;
}

void passes_close(struct passes *passes)
{
	if (!passes)
		return;
	for (int i = 0; i < BUFFER_COUNT; i++)
		buffer_return(passes->gpu, passes->buffers[i]);
	program_return(passes->columns);
	program_return(passes->rows);
	free(passes);
}

int passes_set_steps(struct passes *passes, const struct step *steps, uint32_t rows)
{
	const size_t row_bytes = passes->lanes * sizeof(*steps);

	return stream_write(passes->stream, passes->buffers[STEPS], row_bytes, rows * row_bytes, steps);
}

/* Kernels leave the mailboxes empty, but a fault that did not would otherwise outlast every rollback. */
int passes_start_carrying(struct passes *passes)
{
	return passes->plan->segments
		       ? stream_zero(passes->stream, passes->buffers[MAILBOXES], 0, mailbox_bytes(passes))
		       : 0;
}

#define BUFFER(name) ARGUMENT(passes->buffers[name])
#define LAUNCH(kernel, groups, shape, ...)                                                                             \
	stream_launch(passes->stream, passes->kernels[kernel], groups, passes->plan->shape.threads, __VA_ARGS__)

int passes_begin(struct passes *passes, cl_mem reg)
{
	return LAUNCH(COLUMNS_BEGIN, passes->lanes * passes->strips, columns, BUFFER(MATRIX), ARGUMENT(reg),
		      BUFFER(COLUMN_TWIDDLES), BUFFER(LANES));
}

static int middle_pass(struct passes *passes, enum kernel kernel, uint32_t first_step)
{
	const struct plan *plan = passes->plan;

	if (plan->middle == 1)
		return 0;
	return LAUNCH(kernel, passes->lanes * DIVIDE_UP(plan->words / 2 / plan->middle, plan->rows.threads), rows,
		      BUFFER(MATRIX), BUFFER(MIDDLE_TWIDDLES), BUFFER(STEPS), ARGUMENT(first_step));
}

int passes_rows(struct passes *passes, enum row_work work, cl_mem operand, uint32_t step)
{
	const size_t groups = passes->lanes * row_groups(passes->plan);
	const uint32_t first_step = step * passes->lanes;

	if (passes->plan->relay.lag) {
		passes->relays++;
		return LAUNCH(ROWS_SQUARE + work, groups, rows, BUFFER(MATRIX), ARGUMENT(operand), BUFFER(ROW_TWIDDLES),
			      BUFFER(TURNS), BUFFER(STEPS), ARGUMENT(first_step), BUFFER(MIDDLE_TWIDDLES),
			      BUFFER(STAMPS), ARGUMENT(passes->relays));
	}

	int rc = middle_pass(passes, MIDDLE_FORWARD, first_step);

	if (rc == 0)
		rc = LAUNCH(ROWS_SQUARE + work, groups, rows, BUFFER(MATRIX), ARGUMENT(operand), BUFFER(ROW_TWIDDLES),
			    BUFFER(TURNS), BUFFER(STEPS), ARGUMENT(first_step));
	return rc < 0 || work == ROW_PREPARE ? rc : middle_pass(passes, MIDDLE_INVERSE, first_step);
}

int passes_end(struct passes *passes, cl_mem reg, uint32_t step)
{
	const uint32_t first_step = step * passes->lanes;

	return LAUNCH(COLUMNS_END, passes->lanes * passes->strips, columns, BUFFER(MATRIX), ARGUMENT(reg),
		      BUFFER(COLUMN_TWIDDLES), BUFFER(LANES), BUFFER(STEPS), ARGUMENT(first_step), BUFFER(WORST));
}

int passes_carry(struct passes *passes, cl_mem reg, uint32_t step, unsigned factor)
{
	const uint32_t first_step = step * passes->lanes;

	if (!passes->plan->segments) {
		const int rc = passes_end(passes, reg, step);

		return rc < 0 ? rc : passes_begin(passes, reg);
	}
	return LAUNCH(factor > passes->narrow_factor ? COLUMNS_STEP_WIDE : COLUMNS_STEP,
		      passes->lanes * (passes->strips + passes->plan->segments), columns, BUFFER(MATRIX),
		      BUFFER(MAILBOXES), BUFFER(COLUMN_TWIDDLES), BUFFER(LANES), BUFFER(STEPS), ARGUMENT(first_step),
		      BUFFER(WORST));
}

int passes_add(struct passes *passes, cl_mem result, cl_mem a, cl_mem b, int32_t sign, int32_t constant)
{
	const size_t chains = (size_t)passes->lanes * passes->plan->words / 4;

	return LAUNCH(ADD_RESIDUES, DIVIDE_UP(chains, passes->plan->columns.threads), columns, ARGUMENT(result),
		      ARGUMENT(a), ARGUMENT(b), ARGUMENT(sign), ARGUMENT(constant), BUFFER(LANES),
		      ARGUMENT(passes->lanes));
}

int passes_round_off(struct passes *passes, double *ret)
{
	uint32_t high_half;
	const int rc = stream_read(passes->stream, passes->buffers[WORST], 0, sizeof(high_half), &high_half);

	if (rc < 0)
		return rc;
	memcpy(ret, &(uint64_t){ (uint64_t)high_half << 32 }, sizeof(*ret));
	return stream_zero(passes->stream, passes->buffers[WORST], 0, sizeof(high_half));
}
