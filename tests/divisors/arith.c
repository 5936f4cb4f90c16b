/* The arithmetic of one and two words, against GMP. */
#include <inttypes.h>

#include "arith/order.h"
#include "arith/split.h"
#include "arith/word.h"
#include "common/wide.h"
#include "support/fixture.h"

static void check_primality(uint64_t number)
{
	mpz_t value;

	mpz_init_set_ui(value, number);
	if (word_is_prime(number) != (mpz_probab_prime_p(value, 24) > 0))
		ck_abort_msg("word_is_prime is wrong on %" PRIu64, number);
	mpz_clear(value);
}

START_TEST(primality_agrees_with_gmp)
{
	/* Strong pseudoprimes to many bases, and numbers that divide a base. */
	const uint64_t hard[] = { 1194649,       12327121,        3215031751,          1122004669633, 2152302898747,
				  3474749660383, 341550071728321, 3825123056546413051, 1662803,       299210837 };

	for (size_t i = 0; i < ARRAY_LENGTH(hard); i++)
		check_primality(hard[i]);
	for (uint64_t i = 0; i < 20000; i++) {
		check_primality(i);
		check_primality((1 << 20) + 10000 - i);
		check_primality(UINT64_MAX - i);
		check_primality(test_random_below(UINT64_MAX >> i % 48));
	}
	ck_assert(word_is_prime(UINT64_MAX - 58));
}
END_TEST

/* Primes of random sizes, some repeated, whose product has at most that many bits. */
static void random_product(mpz_t product, unsigned bits)
{
	mpz_t prime, next;

	mpz_init_set_ui(prime, 2);
	mpz_init_set_ui(next, 1);
	for (const unsigned size = 2 + test_random_below(MIN(bits / 2, 48)); mpz_sizeinbase(next, 2) <= bits;) {
		mpz_set(product, next);
		if (test_random_below(4) > 0) {
			mpz_urandomb(prime, test_random(), size);
			mpz_nextprime(prime, prime);
		}
		mpz_mul(next, product, prime);
	}
	mpz_clears(prime, next, NULL);
}

START_TEST(products_split_into_their_primes)
{
	mpz_t number, product;

	mpz_inits(number, product, NULL);
	for (unsigned round = 0; round < test_rounds(1000); round++) {
		part_list parts = { 0 };

		random_product(number, _i == 0 ? 64 : 128);
		split_number(number, &parts);
		mpz_set_ui(product, 1);
		VECTOR_FOREACH(part, &parts) {
			ck_assert(!part->composite && mpz_probab_prime_p(part->value, 24));
			mpz_mul(product, product, part->value);
		}
		ck_assert_msg(mpz_cmp(product, number) == 0, "%s", u128_text(u128_from_mpz(number)).digits);
		part_list_free(&parts);
	}
	mpz_clears(number, product, NULL);
}
END_TEST

START_TEST(orders_agree_with_counting)
{
	for (uint64_t number = 1; number < 6000; number += 2) {
		uint64_t order = 1;

		for (uint64_t power = 2 % number; power != 1 % number; power = 2 * power % number)
			order++;
		ck_assert_uint_eq(word_order(number), order);
		ck_assert(order_of_u128(number) == order);
		ck_assert(order_is_right(number, order));
		ck_assert(!order_is_right(number, 2 * order) && !order_is_right(number, order - 1));
	}
}
END_TEST

START_TEST(digits_agree_with_gmp)
{
	char expected[48];
	mpz_t value;

	mpz_init(value);
	for (unsigned round = 0; round < 20000; round++) {
		if (round < 2 * 39) {
			mpz_ui_pow_ui(value, 10, round / 2);
			mpz_sub_ui(value, value, round % 2);
		} else {
			mpz_rrandomb(value, test_random(), round % 129);
		}
		ck_assert_str_eq(u128_text(u128_from_mpz(value)).digits, mpz_get_str(expected, 10, value));
	}
	mpz_clear(value);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("arithmetic of words");
	TCase *tcase = tcase_create("all");

	tcase_set_timeout(tcase, 120);
	tcase_add_test(tcase, primality_agrees_with_gmp);
	tcase_add_loop_test(tcase, products_split_into_their_primes, 0, 2);
	tcase_add_test(tcase, orders_agree_with_counting);
	tcase_add_test(tcase, digits_agree_with_gmp);
	suite_add_tcase(suite, tcase);
	return suite;
}
