#include "arith/split.h"

#include <ecm.h>

#include "arith/candidates.h"
#include "arith/curves.h"
#include "arith/word.h"
#include "common/wide.h"

enum {
	TRIAL_LIMIT = 1 << 12, /* ECM finds smaller primes only all at once */
	FIRST_SIGMA = 7,
};

#define FIRST_B1 8.0
#define LAST_B1 11000.0 /* the usual bound for factors of 20 digits */
#define B1_GROWTH 1.08
/* A curve costs about B1 * limbs^2 units; this many take a few seconds. */
#define EFFORT_LIMIT 1e8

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

static bool run_curve(mpz_t divisor, mpz_t number, double b1, unsigned long sigma)
{
	ecm_params curve;

	ecm_init(curve);
	curve->param = ECM_PARAM_SUYAMA;
	mpz_set_ui(curve->sigma, sigma);
	const bool found = ecm_factor(divisor, number, b1, curve) > 0;
	ecm_clear(curve);
	return found;
}

/* B1 starts low and grows slowly, because a curve that is too strong finds every factor at once. */
static bool find_long_divisor(mpz_t divisor, mpz_t number)
{
	const double limbs = (double)mpz_size(number);
	double b1 = FIRST_B1, effort = 0;

	for (unsigned long sigma = FIRST_SIGMA; effort < EFFORT_LIMIT; sigma++) {
		const bool found = run_curve(divisor, number, b1, sigma);

		if (found && mpz_cmp(divisor, number) != 0)
			return true;
		effort += b1 * limbs * limbs;
		b1 = found ? MAX(b1 / 2, 2) : MIN(b1 * B1_GROWTH, LAST_B1);
	}
	return false;
}

static bool find_divisor(mpz_t divisor, mpz_t number)
{
	if (find_root(divisor, number))
		return true;
	if (mpz_size(number) > 2)
		return find_long_divisor(divisor, number);
	u128_to_mpz(divisor, curves_find_divisor(u128_from_mpz(number)));
	return true;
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
