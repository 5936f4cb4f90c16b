/* The conversion between numbers and words, against the definition: word j counts 2^ceil(p * j / words). */
#include "square/words.h"

#include "square/oracle.h"

enum { ROUNDS = 200 };

/* As struct residue in the kernels: chains of four words by strip and then by row, and after them their carries. */
struct sample {
	struct plan plan;
	uint32_t rows, strips;
	uint64_t p;
	int32_t *words;
	int64_t *carries;
};

/* The first round has the longest words that any plan takes. */
static struct sample draw_sample(unsigned round)
{
	const unsigned rows = 2 + 2 * test_random_below(20), strips = 1 + test_random_below(24);
	struct sample sample = { { .words = 4 * rows * strips, .columns.radices = { rows, 1, 1 } }, rows, strips };
	const uint64_t words = sample.plan.words;

	sample.p = round ? 5 * words + test_random_below(21 * words) : 26 * words;
	sample.words = xcalloc(1, words_bytes(&sample.plan));
	sample.carries = (int64_t *)(sample.words + words);
	return sample;
}

static uint64_t start_of(const struct sample *sample, uint32_t word)
{
	return DIVIDE_UP(sample->p * word, sample->plan.words);
}

static size_t chain_of(const struct sample *sample, uint32_t word)
{
	return word / 4 % sample->strips * sample->rows + word / 4 / sample->strips;
}

static void add_shifted(mpz_t sum, int64_t term, uint64_t shift)
{
	mpz_t shifted;

	mpz_init_set_si(shifted, term);
	mpz_mul_2exp(shifted, shifted, shift);
	mpz_add(sum, sum, shifted);
	mpz_clear(shifted);
}

static void sum_words(const struct sample *sample, mpz_t sum)
{
	mpz_set_ui(sum, 0);
	for (uint32_t word = 0; word < sample->plan.words; word++) {
		add_shifted(sum, sample->words[4 * chain_of(sample, word) + word % 4], start_of(sample, word));
		if (word % 4 == 3)
			add_shifted(sum, sample->carries[chain_of(sample, word)], start_of(sample, word + 1));
	}
	oracle_reduce(sum, sample->p);
}

static void check_from_number(unsigned round)
{
	const struct sample sample = draw_sample(round);
	mpz_t value, sum;

	mpz_inits(value, sum, NULL);
	/* Long runs of equal bits pass a borrow on. */
	mpz_rrandomb(value, test_random(), round % 2 ? test_random_below(3 * sample.p) : sample.p);
	if (round % 3 == 2)
		mpz_neg(value, value);
	words_from_number(&sample.plan, sample.p, value, sample.words);
	for (uint32_t word = 0; word < sample.plan.words; word++)
		ck_assert_int_le(abs(sample.words[4 * chain_of(&sample, word) + word % 4]),
				 1 << (start_of(&sample, word + 1) - start_of(&sample, word) - 1));
	sum_words(&sample, sum);
	oracle_reduce(value, sample.p);
	ck_assert_int_eq(mpz_cmp(sum, value), 0);
	mpz_clears(value, sum, NULL);
	free(sample.words);
}

START_TEST(a_number_becomes_balanced_words_of_its_value)
{
	for (unsigned round = 0; round < test_rounds(ROUNDS); round++)
		check_from_number(round);
}
END_TEST

static void check_to_number(unsigned round)
{
	const struct sample sample = draw_sample(round);
	const int64_t bound = INT64_C(1) << (31 - round % 32);
	mpz_t value, sum;

	mpz_inits(value, sum, NULL);
	for (uint32_t word = 0; word < sample.plan.words; word++) {
		sample.words[word] = (int32_t)((int64_t)test_random_below(2 * bound) - bound);
		sample.carries[word / 4] = (int64_t)test_random_below(2 * bound << 16) - (bound << 16);
	}
	mpz_rrandomb(value, test_random(), 2 * sample.p); /* limbs that must not show through */
	words_to_number(&sample.plan, sample.p, sample.words, value);
	sum_words(&sample, sum);
	ck_assert_int_eq(mpz_cmp(sum, value), 0);
	mpz_clears(value, sum, NULL);
	free(sample.words);
}

START_TEST(words_of_any_size_become_their_sum)
{
	for (unsigned round = 0; round < test_rounds(ROUNDS); round++)
		check_to_number(round);
}
END_TEST

START_TEST(no_length_has_words_of_over_26_bits)
{
	for (uint32_t words = length_after(0); words; words = length_after(words))
		for (enum backend backend = BACKEND_FP64; backend <= BACKEND_INTEGER; backend++)
			ck_assert_uint_le(length_greatest_exponent(backend, words), 26 * (uint64_t)words);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("square/words");
	TCase *tests = tcase_create("words");

	tcase_add_test(tests, a_number_becomes_balanced_words_of_its_value);
	tcase_add_test(tests, words_of_any_size_become_their_sum);
	tcase_add_test(tests, no_length_has_words_of_over_26_bits);
	suite_add_tcase(suite, tests);
	return suite;
}
