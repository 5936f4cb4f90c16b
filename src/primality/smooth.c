#include "primality/smooth.h"

#include <primesieve.h>

#include "arith/candidates.h"
#include "arith/split.h"
#include "primality/residue.h"

/* lcm(1, ... n) has each prime q once for every power of q up to n, so it is the product of the primorials of n's
 * roots. */
void smooth_exponent(mpz_t ret, uint64_t p, uint64_t b1)
{
	mpz_t root, primorial;

	mpz_inits(root, primorial, NULL);
	mpz_set_ui(ret, 2 * p);
	for (unsigned long degree = 63; degree > 0; degree--) {
		mpz_set_ui(root, b1);
		mpz_root(root, root, degree);
		mpz_primorial_ui(primorial, mpz_get_ui(root));
		mpz_mul(ret, ret, primorial);
	}
	mpz_clears(root, primorial, NULL);
}

/* P-1 once more, modulo a number that it caught whole, and this time with a GCD after every prime. */
struct replay {
	uint64_t p, b1, b2;
	mpz_srcptr number;
	mpz_t base, x, y, divisor;
};

/* Sets the divisor to gcd(power - 1, number). Returns whether it is above 1. */
static bool catches(struct replay *replay, const mpz_t power)
{
	mpz_sub_ui(replay->divisor, power, 1);
	mpz_gcd(replay->divisor, replay->divisor, replay->number);
	return mpz_cmp_ui(replay->divisor, 1) > 0;
}

static bool first_stage_catches(struct replay *replay, uint64_t q)
{
	mpz_powm_ui(replay->x, replay->x, q, replay->number);
	return catches(replay, replay->x);
}

/* The prime at which the first factors are caught, or 0. */
static uint64_t first_catch(struct replay *replay)
{
	primesieve_iterator primes;
	uint64_t q;

	mpz_set(replay->x, replay->base);
	if (first_stage_catches(replay, 2))
		return 2;
	if (first_stage_catches(replay, replay->p))
		return replay->p;
	primesieve_init(&primes);
	for (bool caught = false; !caught && (q = primesieve_next_prime(&primes)) <= replay->b2;) {
		for (u128 power = q; power <= replay->b1 && !caught; power *= q)
			caught = first_stage_catches(replay, q);
		if (q > replay->b1) {
			mpz_powm_ui(replay->y, replay->x, q, replay->number);
			caught = catches(replay, replay->y);
		}
	}
	primesieve_free_iterator(&primes);
	return q <= replay->b2 ? q : 0;
}

/* Sets the divisor to a proper one, if it can. Where one prime catches every factor at once, it goes into the base, and
 * the factors differ in what else they need, unless 3 has the same order modulo all of them. */
static bool back_off(struct replay *replay)
{
	mpz_set_ui(replay->base, 3);
	while (!catches(replay, replay->base)) {
		const uint64_t q = first_catch(replay);

		if (q == 0)
			return false;
		if (mpz_cmp(replay->divisor, replay->number) != 0)
			return true;
		mpz_powm_ui(replay->base, replay->base, q, replay->number);
	}
	return mpz_cmp(replay->divisor, replay->number) != 0;
}

/* Splits the parts as far as the bounds tell their factors apart. */
static void separate(part_list *parts, uint64_t p, uint64_t b1, uint64_t b2)
{
	struct replay replay = { p, b1, b2 };

	mpz_inits(replay.base, replay.x, replay.y, replay.divisor, NULL);
	for (size_t next = 0; next < parts->count;) {
		mpz_ptr number = parts->items[next].value;

		replay.number = number;
		if (!is_prime(number) && back_off(&replay)) {
			mpz_divexact(number, number, replay.divisor);
			mpz_init_set(vector_push(parts)->value, replay.divisor);
		} else {
			next++;
		}
	}
	mpz_clears(replay.base, replay.x, replay.y, replay.divisor, NULL);
}

int smooth_factors(struct report *report, uint64_t p, const mpz_t value, const mpz_t known, uint64_t b1, uint64_t b2)
{
	part_list parts = { 0 };
	mpz_t divisor;
	int rc = 0;

	mpz_init(divisor);
	mersenne_number(divisor, p);
	mpz_divexact(divisor, divisor, known);
	mpz_gcd(divisor, divisor, value);
	if (mpz_cmp_ui(divisor, 1) > 0) {
		mpz_init_set(vector_push(&parts)->value, divisor);
		separate(&parts, p, b1, MAX(b1, b2));
	}
	if (parts.count == 1 && !is_proper_divisor(p, divisor)) { /* Mp is prime, or needs another method. */
		part_list_free(&parts);
		split_number(divisor, &parts);
	}
	VECTOR_FOREACH(part, &parts)
		if (rc == 0 && mpz_sizeinbase(part->value, 2) < p)
			rc = report_divisor(report, p, part->value);
	part_list_free(&parts);
	mpz_clear(divisor);
	return rc;
}
