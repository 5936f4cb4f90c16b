#include "arith/order.h"

#include "arith/split.h"
#include "common/wide.h"

static bool power_is_one(u128 exponent, const mpz_t modulus)
{
	mpz_t power, e;

	mpz_init_set_ui(power, 2);
	mpz_init(e);
	u128_to_mpz(e, exponent);
	mpz_powm(power, power, e, modulus);

	const bool is_one = mpz_cmp_ui(power, 1) == 0;

	mpz_clears(power, e, NULL);
	return is_one;
}

static void add_primes(u128 number, part_list *primes)
{
	mpz_t value;

	mpz_init(value);
	u128_to_mpz(value, number);
	split_number(value, primes);
	mpz_clear(value);
}

/* Takes each of the primes out of a multiple of the order where it can be spared. */
static u128 least_exponent(u128 multiple, const part_list *primes, const mpz_t modulus)
{
	VECTOR_FOREACH(prime, primes) {
		const u128 smaller = multiple / u128_from_mpz(prime->value);

		multiple = power_is_one(smaller, modulus) ? smaller : multiple;
	}
	return multiple;
}

/* Euler's totient, and its primes with repeats. They are far easier to find in each p - 1 than in the product. */
static u128 totient(u128 number, part_list *ret_primes)
{
	part_list primes = { 0 };
	u128 product = 1;

	add_primes(number, &primes);
	VECTOR_FOREACH(part, &primes) {
		const u128 prime = u128_from_mpz(part->value);

		number /= prime;

		const u128 term = number % prime == 0 ? prime : prime - 1;

		add_primes(term, ret_primes);
		product *= term;
	}
	part_list_free(&primes);
	return product;
}

u128 order_of_u128(u128 number)
{
	part_list primes = { 0 };
	mpz_t modulus;

	mpz_init(modulus);
	u128_to_mpz(modulus, number);

	const u128 order = least_exponent(totient(number, &primes), &primes, modulus);

	part_list_free(&primes);
	mpz_clear(modulus);
	return order;
}

bool order_is_right(u128 number, u128 order)
{
	part_list primes = { 0 };
	mpz_t modulus;

	if (number == 1 || order == 0)
		return order == 1;
	mpz_init(modulus);
	u128_to_mpz(modulus, number);
	add_primes(order, &primes);

	const bool right = power_is_one(order, modulus) && least_exponent(order, &primes, modulus) == order;

	part_list_free(&primes);
	mpz_clear(modulus);
	return right;
}
