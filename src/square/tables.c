#include "square/tables.h"

#define POSITION_POINT 52 /* POINT in kernels/square/positions.cl */

static void push_pair(table *out, uint64_t first, uint64_t second)
{
	*vector_push(out) = first;
	*vector_push(out) = second;
}

static void push_root(table *out, const struct field *field, uint64_t k, uint32_t n)
{
	const struct complex_bits root = field_root(field, k, n);

	push_pair(out, root.x, root.y);
}

/* [i][f]: exp(-2 pi i * i * f / length). */
static void push_twiddles(table *out, const struct field *field, unsigned inputs, uint32_t frequencies, uint32_t length)
{
	for (unsigned i = 0; i < inputs; i++)
		for (uint32_t f = 0; f < frequencies; f++)
			push_root(out, field, i * f, length);
}

void table_twiddles(table *out, const struct field *field, const struct shape *shape, bool rows)
{
	const unsigned a = shape->radices[0], b = shape->radices[1], c = shape->radices[2];

	for (unsigned k = 0; k < a * (b + c); k++) {
		const unsigned frequency = rows ? k % a : k / (b + c), digit = rows ? k / a : k % (b + c);

		push_root(out, field, frequency * (digit < b ? digit * c : digit - b), a * b * c);
	}
	push_twiddles(out, field, c, b, b * c);
}

void table_turns(table *out, const struct field *field, const struct plan *plan)
{
	const uint32_t row_count = shape_length(&plan->columns) * plan->middle;

	for (uint32_t r = 0; r <= row_count / 2; r++) {
		uint32_t length = row_count;

		for (int stage = 0; stage < 3; stage++) {
			length *= plan->rows.radices[stage];
			for (unsigned i = 0; i < plan->rows.radices[stage]; i++)
				push_root(out, field, r * i, length);
		}
	}
}

void table_middle(table *out, const struct field *field, const struct plan *plan)
{
	const uint32_t rows = shape_length(&plan->columns);

	push_twiddles(out, field, plan->middle, rows, rows * plan->middle);
}

static int64_t phase_of(const struct plan *plan, uint64_t p, uint64_t word)
{
	return (plan->words - p % plan->words) * word % plan->words;
}

static void push_weight(table *out, struct weight_bits weight)
{
	push_pair(out, weight.forward, weight.inverse);
}

void table_lane(table *out, const struct field *field, const struct plan *plan, uint64_t p)
{
	const int64_t chains = plan->columns.radices[0], chain_phase = phase_of(plan, p, plan->words / chains);
	const uint32_t rows = shape_length(&plan->columns), row_words = plan->words / rows;

	push_pair(out, ((u128)p << 64) / plan->words, ((u128)p << POSITION_POINT) / plan->words);
	push_pair(out, -(((u128)chain_phase << POSITION_POINT) / plan->words), 0);
	for (int inverse = 0; inverse < 2; inverse++)
		for (int64_t i = 0; i < 4 * chains; i++) {
			const struct weight_bits weight =
				field_weight(field, i / 4 * chain_phase - i % 4 * (int64_t)p, false);

			*vector_push(out) = inverse ? weight.inverse : weight.forward;
		}
	for (uint32_t row = 0; row < rows / chains; row++)
		push_weight(out, field_weight(field, phase_of(plan, p, row * row_words), false));
	for (uint32_t word = 0; word < row_words; word += 4)
		push_weight(out, field_weight(field, phase_of(plan, p, word), true));
}
