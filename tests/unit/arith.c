/* Number theory on the host, against plain GMP. */
#include <malloc.h>

#include "arith/candidates.h"
#include "arith/curves.h"
#include "arith/perfect.h"
#include "arith/split.h"
#include "common/wide.h"
#include "support/fixture.h"

static size_t bits_of_candidate(uint64_t p, u128 k)
{
	mpz_t q;

	mpz_init(q);
	u128_to_mpz(q, k);
	mpz_mul_ui(q, q, p);
	mpz_mul_2exp(q, q, 1);
	mpz_add_ui(q, q, 1);

	const size_t bits = mpz_sizeinbase(q, 2);

	mpz_clear(q);
	return bits;
}

START_TEST(levels_begin_at_the_right_k)
{
	for (unsigned round = 0; round < test_rounds(300); round++) {
		const uint64_t p = round == 0 ? EXPONENT_MAX : 2 + test_random_below(UINT64_C(1) << (1 + round % 62));

		for (unsigned bits = 0; bits <= CANDIDATE_BITS_MAX; bits++) {
			const u128 k = first_k_from_bits(p, bits);

			ck_assert_uint_gt(bits_of_candidate(p, k), bits);
			ck_assert(k == 1 || bits_of_candidate(p, k - 1) <= bits);
		}
	}
}
END_TEST

START_TEST(no_proper_factor_lies_past_the_ceiling)
{
	for (uint64_t p = 2; p <= 29; p++) {
		const uint64_t mersenne = (UINT64_C(1) << p) - 1;

		for (uint64_t k = (uint64_t)k_ceiling(p); is_prime_u128(p) && 2 * k * p + 1 < mersenne; k++)
			if (mersenne % (2 * k * p + 1) == 0)
				ck_abort_msg("k = %ju gives a factor of M%ju", k, p);
	}
	ck_assert(k_ceiling(11) > 4); /* 89 */
}
END_TEST

START_TEST(mp_is_not_its_own_factor)
{
	mpz_t q;

	mpz_init_set_ui(q, 2047);
	ck_assert(!is_proper_divisor(11, q));
	mpz_set_ui(q, 89);
	ck_assert(is_proper_divisor(11, q));
	mpz_set_ui(q, 1);
	ck_assert(!is_proper_divisor(11, q));
	mpz_clear(q);
}
END_TEST

/* Splits a product of count random primes of up to 42 bits, and of one of large_bits unless that is 0. */
static void split_random_product(size_t count, unsigned large_bits)
{
	part_list parts = { 0 };
	mpz_t product, prime;

	mpz_inits(product, prime, NULL);
	mpz_setbit(product, large_bits);
	if (large_bits > 0)
		mpz_nextprime(product, product);
	for (size_t i = 0; i < count; i++) {
		mpz_urandomb(prime, test_random(), 1 + test_random_below(42));
		mpz_nextprime(prime, prime);
		mpz_mul(product, product, prime);
	}
	split_number(product, &parts);
	ck_assert_uint_eq(parts.count, count + (large_bits > 0));
	VECTOR_FOREACH(part, &parts) {
		ck_assert(!part->composite && mpz_divisible_p(product, part->value));
		mpz_divexact(product, product, part->value);
	}
	ck_assert_int_eq(mpz_cmp_ui(product, 1), 0);
	part_list_free(&parts);
	mpz_clears(product, prime, NULL);
}

START_TEST(products_split_into_their_primes)
{
	for (unsigned round = 0; round < test_rounds(100); round++)
		split_random_product(1 + round % 3, 0);
}
END_TEST

START_TEST(long_products_split_without_losing_memory)
{
	enum { CACHED_BYTES = 1 << 15 }; /* malloc counts what it keeps at hand as used */

	for (unsigned round = 0; round < 10; round++) { /* Each width of arithmetic keeps tables of its own. */
		split_random_product(2, 42);
		split_random_product(3, 128);
	}

	const size_t used = mallinfo2().uordblks;

	for (unsigned round = 0; round < test_rounds(40); round++)
		split_random_product(1 + round % 3, 128 + test_random_below(CURVES_BITS_MAX - 256));
	ck_assert_uint_lt(mallinfo2().uordblks, used + CACHED_BYTES);
}
END_TEST

START_TEST(what_is_too_long_to_split_is_labelled)
{
	part_list parts = { 0 };
	mpz_t number;

	mpz_init(number);
	mpz_setbit(number, 1277); /* M1277 is composite, and no factor of it is known. */
	mpz_sub_ui(number, number, 1);
	split_number(number, &parts);
	ck_assert(parts.count == 1 && parts.items->composite && mpz_cmp(parts.items->value, number) == 0);
	part_list_free(&parts);
	mpz_clear(number);
}
END_TEST

START_TEST(perfect_numbers_have_the_stated_size)
{
	for (uint64_t p = 2; p < 1500; p++) {
		char *text;
		size_t size;
		FILE *out = xmemstream(&text, &size);

		perfect_number_print(out, p);
		fclose(out);
		ck_assert_uint_eq(perfect_number_digits(p), size);
		ck_assert(p != 13 || strcmp(text, "33550336") == 0);
		free(text);
	}
	ck_assert_uint_eq(perfect_number_digits(82589933), 49724095);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("arith");
	TCase *cases = tcase_create("arith");

	tcase_add_test(cases, levels_begin_at_the_right_k);
	tcase_add_test(cases, no_proper_factor_lies_past_the_ceiling);
	tcase_add_test(cases, mp_is_not_its_own_factor);
	tcase_add_test(cases, products_split_into_their_primes);
	tcase_add_test(cases, long_products_split_without_losing_memory);
	tcase_add_test(cases, what_is_too_long_to_split_is_labelled);
	tcase_add_test(cases, perfect_numbers_have_the_stated_size);
	suite_add_tcase(suite, cases);
	return suite;
}
