#include "search/report.h"

#include <inttypes.h>

#include "arith/candidates.h"
#include "arith/split.h"
#include "common/failure.h"

void report_covered(struct report *report, uint64_t p, u128 k_begin, u128 k_end, enum backend backend)
{
	if (k_begin < k_end)
		*vector_push(&report->spans) = (struct covered_span){ p, k_begin, k_end, backend };
}

int report_divisor(struct report *report, uint64_t p, const mpz_t divisor)
{
	part_list parts = { 0 };

	if (!is_proper_divisor(p, divisor))
		return fail(-EIO, "a number reported as a factor of M%" PRIu64 " does not divide it", p);
	split_number(divisor, &parts);
	VECTOR_FOREACH(part, &parts) {
		struct found_factor *factor = vector_push(&report->factors);

		factor->exponent = p;
		factor->composite = part->composite;
		mpz_init_set(factor->value, part->value);
	}
	part_list_free(&parts);
	return 0;
}

void report_state(struct report *report, uint64_t p, json_t *state)
{
	*vector_push(&report->states) = (struct exponent_note){ p, state };
}

void report_outcome(struct report *report, uint64_t p, json_t *outcome)
{
	*vector_push(&report->outcomes) = (struct exponent_note){ p, outcome };
}

void report_clear(struct report *report)
{
	VECTOR_FOREACH(factor, &report->factors)
		mpz_clear(factor->value);
	VECTOR_FOREACH(note, &report->states)
		json_decref(note->value);
	VECTOR_FOREACH(note, &report->outcomes)
		json_decref(note->value);
	vector_free(&report->spans);
	vector_free(&report->factors);
	vector_free(&report->states);
	vector_free(&report->outcomes);
}

void report_move(struct report *report, struct report *from)
{
	VECTOR_FOREACH(span, &from->spans)
		*vector_push(&report->spans) = *span;
	VECTOR_FOREACH(factor, &from->factors)
		*vector_push(&report->factors) = *factor;
	VECTOR_FOREACH(note, &from->states)
		*vector_push(&report->states) = *note;
	VECTOR_FOREACH(note, &from->outcomes)
		*vector_push(&report->outcomes) = *note;
	from->factors.count = from->states.count = from->outcomes.count = 0;
	report_clear(from);
}
