#include "square/tables.h"

#define POSITION_POINT 52 /* POINT in kernels/square/positions.cl */

static void push_pair(table *out, uint64_t first, uint64_t second)
{
	*vector_push(out) = first;
	*vector_push(out) = second;
}

static void push_complex(table *out, struct complex_bits z)
{
	push_pair(out, z.x, z.y);
}

static int64_t phase_of(const struct field *field, uint64_t p, uint64_t word)
{
	return (field->words - p % field->words) * word % field->words;
}

/* by_a of struct transform. A column's has the weights of the exponent p, or with a sign of -1 their inverses; for rows
 * the sign is 0. */
static void push_by_a(table *out, const struct field *field, const struct shape *shape, uint64_t p, int sign)
{
	const unsigned a = shape->radices[0], b = shape->radices[1], c = shape->radices[2], first_digit = sign == 0;
	const uint32_t length = shape_length(shape), row_words = field->words / length;

	for (unsigned frequency = 0; frequency < a; frequency++)
		for (unsigned stage = 1; stage < 3; stage++)
			for (unsigned digit = first_digit; digit < (stage == 1 ? b : c); digit++) {
				const uint32_t index = stage == 1 ? digit * c : digit;

				push_complex(out, field_weighted_root(field, frequency * index, length,
								      sign * phase_of(field, p, index * row_words)));
			}
}

void table_twiddles(table *out, const struct field *field, const struct shape *shape, bool rows)
{
	const unsigned b = shape->radices[1], c = shape->radices[2];

	for (unsigned k = 0; k < c * b; k++)
		push_complex(out, field_root(field, k / b * (k % b), b * c));
	if (rows)
		push_by_a(out, field, shape, 0, 0);
}

void table_turns(table *out, const struct field *field, const struct plan *plan)
{
	const uint32_t row_count = shape_length(&plan->columns) * plan->middle;

	for (uint32_t r = 0; r <= row_count / 2; r++) {
		uint32_t length = row_count;

		for (int stage = 0; stage < 3; stage++) {
			length *= plan->rows.radices[stage];
			for (unsigned i = stage > 0; i < plan->rows.radices[stage]; i++)
				push_complex(out, field_root(field, r * i, length));
		}
	}
}

void table_middle(table *out, const struct field *field, const struct plan *plan)
{
	const uint32_t rows = shape_length(&plan->columns), interleave = plan->columns.radices[0];

	for (unsigned i = 0; i < plan->middle; i++)
		for (uint32_t first = 0; first < interleave; first++)
			for (uint32_t row = first; row < rows; row += interleave)
				push_complex(out, field_root(field, i * row, rows * plan->middle));
}

/* Words of the exact field have no units, so the phases of their places stay below the length, and wrap. */
static void push_places(table *out, const struct field *field, uint64_t p, uint32_t chains, bool inverse)
{
	const int64_t words = field->words, chain_phase = phase_of(field, p, words / chains);
	const int64_t wraps = field_wraps(field->backend);

	for (int64_t place = 0; place < 4 * chains; place++) {
		const int64_t phase = wraps > 1 ? phase_of(field, p, place / 4 * (words / chains) + place % 4)
						: place / 4 * chain_phase - place % 4 * (int64_t)p;

		for (int64_t wrap = 0; wrap < wraps; wrap++)
			*vector_push(out) = field_weight(field, phase - wrap * words, inverse, false);
	}
}

void table_lane(table *out, const struct field *field, const struct plan *plan, uint64_t p)
{
	const uint32_t chains = plan->columns.radices[0], row_words = plan->words / shape_length(&plan->columns);

	push_pair(out, ((u128)p << 64) / plan->words, ((u128)p << POSITION_POINT) / plan->words);
	push_pair(out, -(((u128)phase_of(field, p, plan->words / chains) << POSITION_POINT) / plan->words), 0);
	push_by_a(out, field, &plan->columns, p, 1);
	push_by_a(out, field, &plan->columns, p, -1);
	push_places(out, field, p, chains, false);
	push_places(out, field, p, chains, true);
	for (uint32_t word = 0; word < row_words; word += 4)
		push_pair(out, field_weight(field, phase_of(field, p, word), false, true),
			  field_weight(field, phase_of(field, p, word), true, true));
}
