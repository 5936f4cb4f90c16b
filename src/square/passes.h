/* passes.h - the kernels of one plan, with their tables and working memory. Each call queues launches on the stream.
 *
 * A product is passes_begin(), passes_rows() and passes_end(); passes_carry() is an end and a begin in one. A step is
 * a row of the step table, which tells each lane what to do. Row 0 has every lane take a plain product. */
#pragma once
#include "gpu/stream.h"
#include "square/engine.h"
#include "square/plan.h"

struct passes;

/* struct step in kernels/square/matrix.cl. */
struct step {
	uint32_t word;
	uint16_t factor, bit;
};

#define STEP_REST ((struct step){ .word = UINT32_MAX })
#define STEP_PLAIN ((struct step){ .word = UINT32_MAX, .factor = 1 })

enum row_work {
	ROW_SQUARE,
	ROW_MULTIPLY, /* by the operand */
	ROW_PREPARE,  /* into the operand; no passes_end() follows */
};

/* The bytes of one lane of a register. */
size_t passes_lane_bytes(const struct plan *plan);

/* The step table has the rows 0 to step_rows. plan and stream must outlive the result. */
int passes_open(struct gpu *gpu, struct stream *stream, const struct plan *plan, struct engine_layout layout,
		uint32_t step_rows, struct passes **ret);
void passes_close(struct passes *passes); /* Accepts NULL. The stream must be idle. */

/* Replaces the step table from row 1 on. steps must last until the slice has finished. */
int passes_set_steps(struct passes *passes, const struct step *steps, uint32_t rows);

int passes_begin(struct passes *passes, cl_mem reg);
int passes_rows(struct passes *passes, enum row_work work, cl_mem operand, uint32_t step);
int passes_end(struct passes *passes, cl_mem reg, uint32_t step);
/* Comes before the first passes_carry() of a run. */
int passes_start_carrying(struct passes *passes);
/* May write reg, which is the register of the run. factor is the greatest in the step. */
int passes_carry(struct passes *passes, cl_mem reg, uint32_t step, unsigned factor);

/* result = a + sign * b + constant. result is neither a nor b. */
int passes_add(struct passes *passes, cl_mem result, cl_mem a, cl_mem b, int32_t sign, int32_t constant);

/* Waits, and gives the largest round-off since the last call; NaN if a value was out of range. */
int passes_round_off(struct passes *passes, double *ret);
