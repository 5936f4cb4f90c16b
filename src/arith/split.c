#include "arith/split.h"

#include "arith/candidates.h"
#include "arith/curves.h"
#include "arith/word.h"

enum { TRIAL_LIMIT = 1 << 12 }; /* ECM finds smaller primes only all at once */

static void add_part(part_list *parts, const mpz_t value, bool composite)
{
	struct part *part = vector_push(parts);

	mpz_init_set(part->value, value);
	part->composite = composite;
}

static bool find_root(mpz_t root, const mpz_t number)
{
	if (!mpz_perfect_power_p(number))
		return false;
	for (unsigned long degree = 2; !mpz_root(root, number, degree); degree++)
		;
	return true;
}

static bool find_divisor(mpz_t divisor, const mpz_t number)
{
	return find_root(divisor, number) ||
	       (mpz_size(number) > 2 ? curves_split_long : curves_split_two_words)(divisor, number);
}

/* Replaces a part of one word by its primes. Returns how many. */
static unsigned split_word(part_list *parts, size_t index)
{
	uint64_t primes[WORD_FACTORS_MAX];
	const unsigned count = word_factor(mpz_get_ui(parts->items[index].value), primes);

	mpz_set_ui(parts->items[index].value, primes[0]);
	parts->items[index].composite = false;
	for (unsigned i = 1; i < count; i++)
		mpz_init_set_ui(vector_insert(parts, index + i)->value, primes[i]);
	return count;
}

void split_number(const mpz_t number, part_list *parts)
{
	mpz_t rest, divisor;

	mpz_init_set(rest, number);
	mpz_init(divisor);
	if (mpz_size(rest) > 1 && !is_prime(rest))
		for (unsigned long small = 2; small < TRIAL_LIMIT; small++)
			while (mpz_divisible_ui_p(rest, small)) {
				mpz_set_ui(divisor, small);
				add_part(parts, divisor, false);
				mpz_divexact_ui(rest, rest, small);
			}

	size_t next = parts->count;

	if (mpz_cmp_ui(rest, 1) > 0)
		add_part(parts, rest, false);
	while (next < parts->count) {
		struct part *part = &parts->items[next];

		if (mpz_size(part->value) == 1) {
			next += split_word(parts, next);
			continue;
		}
		part->composite = !is_prime(part->value);
		if (part->composite && find_divisor(divisor, part->value)) {
			mpz_divexact(part->value, part->value, divisor);
			add_part(parts, divisor, false);
		} else {
			next++;
		}
	}
	mpz_clears(rest, divisor, NULL);
}

void part_list_free(part_list *parts)
{
	VECTOR_FOREACH(part, parts)
		mpz_clear(part->value);
	vector_free(parts);
}
