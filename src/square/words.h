/* words.h - converts between numbers and the words of one lane: struct residue in kernels/square/words.cl. */
#pragma once
#include <gmp.h>

#include "square/plan.h"

static inline size_t words_bytes(const struct plan *plan)
{
	return plan->words / 4 * (4 * sizeof(int32_t) + sizeof(int64_t));
}

/* value is any integer. residue has room for words_bytes(). */
void words_from_number(const struct plan *plan, uint64_t p, const mpz_t value, void *residue);

/* Sets 0 <= value < 2^p - 1, whatever the residue holds. */
void words_to_number(const struct plan *plan, uint64_t p, const void *residue, mpz_t value);
