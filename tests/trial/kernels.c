/* The residues and sieve blocks of the production kernels, at the edges of each variant's range. */
#include <inttypes.h>

#include "arith/candidates.h"
#include "common/wide.h"
#include "trial/audit.h"
#include "trial/harness.h"
#include "trial/selftest.h"

#define ANY_BUDGET 0x1p60

struct bench {
	enum backend backend;
	struct outfit *outfit;
	struct launch *launch;
	struct batch batch;
};

static struct bench bench_of(enum path path)
{
	const struct task_context context = context_of(path);
	struct bench bench = { .backend = context.backend };

	ck_ok(outfit_get(context.gpu, &bench.outfit));
	ck_ok(launch_open(bench.outfit, &bench.launch));
	return bench;
}

static void bench_free(struct bench *bench)
{
	launch_close(bench->launch);
	batch_clear(&bench->batch);
}

static struct probe run_and_probe(struct bench *bench, const struct variant *variant, uint32_t row)
{
	struct probe probe;

	ck_ok(outfit_build(bench->outfit, variant));
	ck_ok(launch_start(bench->launch, &bench->batch, variant, row));
	ck_ok(launch_collect(bench->launch, &bench->batch));
	ck_ok(launch_probe(bench->launch, &probe));
	return probe;
}

/* The integer kernels give 2^-p. */
static void check_sample(const struct sample *sample, uint64_t p, u128 candidate, bool inverse)
{
	mpz_t q, power, residue;

	mpz_inits(q, power, residue, NULL);
	u128_to_mpz(q, candidate);
	for (size_t i = 0; i < ARRAY_LENGTH(sample->digits); i++) {
		mpz_set_si(power, sample->digits[i]);
		mpz_mul_2exp(power, power, 30 * i);
		mpz_add(residue, residue, power);
	}
	mpz_set_ui(power, 2);
	mpz_powm_ui(power, power, p, q);
	if (inverse) {
		mpz_mul(residue, residue, power);
		mpz_set_ui(power, 1);
	}
	if (!mpz_congruent_p(residue, power, q))
		ck_abort_msg("2^%" PRIu64 " modulo %s is wrong", p, u128_text(candidate).digits);
	mpz_clears(q, power, residue, NULL);
}

static void check_residues(struct bench *bench, const struct variant *variant, uint64_t p, u128 k_begin, u128 k_end)
{
	batch_reset(&bench->batch);
	batch_add(&bench->batch, &bench->outfit->sieve, ANY_BUDGET, 0, p, k_begin, k_end);
	if (bench->batch.rows.count == 0)
		return;

	const uint32_t row = test_random_below(bench->batch.rows.count);
	const struct progression candidates = batch_row(&bench->batch, row);
	const struct probe probe = run_and_probe(bench, variant, row);

	for (size_t i = 0; i < probe.sample_count; i++)
		check_sample(&probe.samples[i], p, candidates.first + probe.samples[i].j * candidates.stride,
			     variant->method->backend == BACKEND_INTEGER);
}

/* Long runs of doublings make the largest quotients. */
static uint64_t extreme_exponent(unsigned bits)
{
	mpz_t number;

	mpz_init(number);
	mpz_rrandomb(number, test_random(), bits);

	const uint64_t p = mpz_get_ui(number) | 1;

	mpz_clear(number);
	return p;
}

START_TEST(residues_match_gmp_at_both_ends_of_every_level)
{
	struct bench bench = bench_of(_i);

	for (unsigned bits = 10; bits <= CANDIDATE_BITS_MAX; bits++) {
		const struct variant *variant = variant_from(bench.backend, bits - 1);
		const bool edge = bits == variant->bits || bits == variant->bits_from + 1;
		const unsigned p_bits_max = MIN(bits - 2, 63);

		for (unsigned round = 0; round < test_rounds(edge ? 60 : 2); round++) {
			const uint64_t p = extreme_exponent(8 + test_random_below(p_bits_max - 7));
			const struct task_item level = item_of_levels(p, bits - 1, bits);
			const u128 length = MIN(level.k_end - level.k_begin, 10000);

			if (level.k_begin >= level.k_end)
				continue;
			check_residues(&bench, variant, p, level.k_begin, level.k_begin + length);
			check_residues(&bench, variant, p, level.k_end - length, level.k_end);
		}
	}
	bench_free(&bench);
}
END_TEST

START_TEST(an_unrolled_build_serves_its_own_exponent_and_others)
{
	const uint64_t exponents[] = { 140000041, 140000039, 140500001, 332200007 };
	const struct task_context context = context_of(_i);
	struct bench bench = { .backend = context.backend };
	const struct variant *variant = variant_from(bench.backend, 76);
	const struct prefix prefix = schedule_prefix(variant_schedule(variant, exponents[0], (u128)1 << 76),
						     variant_schedule(variant, exponents[1], (u128)1 << 76));

	ck_assert_uint_ge(prefix.squarings, 10);
	ck_ok(outfit_get(context.gpu, &bench.outfit));
	outfit_unroll(bench.outfit, variant, prefix);
	ck_ok(selftest_variant(bench.outfit, variant));
	ck_ok(launch_open(bench.outfit, &bench.launch));
	for (size_t i = 0; i < ARRAY_LENGTH(exponents); i++) {
		const u128 k = first_k_from_bits(exponents[i], 76);

		check_residues(&bench, variant, exponents[i], k, k + 10000);
	}
	bench_free(&bench);
}
END_TEST

static void check_block(const struct bench *bench, const struct probe *probe, size_t row)
{
	const struct progression candidates = batch_row(&bench->batch, row);
	mpz_t primorial, q;

	mpz_inits(primorial, q, NULL);
	mpz_primorial_ui(primorial, bench->outfit->sieve.primes[bench->batch.segments.items[0].primes - 1]);
	for (uint32_t i = 0; i < 300; i++) {
		const uint32_t j = i < 40   ? i
				   : i < 80 ? candidates.length + 39 - i
					    : test_random_below(candidates.length);

		u128_to_mpz(q, candidates.first + j * candidates.stride);
		mpz_gcd(q, q, primorial);
		ck_assert_msg((probe->struck[j / 32] >> j % 32 & 1) == (mpz_cmp_ui(q, 1) > 0), "wrong at j = %u", j);
	}
	mpz_clears(primorial, q, NULL);
}

/* The first and the last class of a wheel are where the sieve's fractions have the least to spare. */
START_TEST(a_block_strikes_just_the_multiples_of_its_primes)
{
	const uint64_t wheels[] = { 4, 12, 60, 420, 4620 }, exponents[] = { 1009, 1000003, 9223372036854775783U };
	struct bench bench = bench_of(_i);

	for (size_t i = 0; i < ARRAY_LENGTH(wheels); i++) {
		const uint64_t p = exponents[i % ARRAY_LENGTH(exponents)];
		const u128 k = first_k_from_bits(p, 100) + test_random_below(UINT64_C(1) << 20);

		batch_reset(&bench.batch);
		batch_add(&bench.batch, &bench.outfit->sieve, ANY_BUDGET, 0, p, k,
			  k + wheels[i] * bench.outfit->sieve.block_bits - i);
		ck_assert_uint_eq(bench.batch.segments.items[0].wheel, wheels[i]);
		bench.batch.rows.items[1] = bench.batch.rows.items[bench.batch.rows.count - 1];
		bench.batch.rows.count = bench.batch.segments.items[0].rows = 2;
		for (uint32_t row = 0; row < 2; row++) {
			const struct probe probe = run_and_probe(&bench, variant_from(bench.backend, 100), row);
			const struct audited_row audited = audited_row_of(&bench.batch, row, BACKEND_INTEGER);
			struct audit *audit = audit_new(audited, &bench.outfit->sieve);

			check_block(&bench, &probe, row);
			ck_ok(audit_judge(audit, &probe));
			audit_free(audit);
		}
	}
	bench_free(&bench);
}
END_TEST

START_TEST(the_rows_of_a_wheel_hold_every_possible_factor)
{
	struct sieve sieve;
	struct batch batch = { 0 };

	sieve_init(&sieve, 32, 100);
	for (unsigned round = 0; round < test_rounds(100); round++) {
		const uint64_t p = random_prime(2 + test_random_below(62));
		const u128 k = 1 + test_random_below(UINT64_MAX);
		uint32_t rows = 0;

		batch_reset(&batch);

		const uint32_t length =
			batch_add(&batch, &sieve, ANY_BUDGET, 0, p, k, k + 1 + test_random_below(1 << round % 19));
		const uint32_t wheel = batch.segments.items[0].wheel;

		for (uint32_t offset = 0; offset < MIN(wheel, length); offset++) {
			const u128 q = 2 * (k + offset) * p + 1;
			bool possible = q % 8 == 1 || q % 8 == 7;

			for (unsigned prime = 3; prime <= 11; prime += 2)
				possible &= wheel % prime != 0 || q % prime != 0;
			if (possible && (rows == batch.rows.count || batch.rows.items[rows++].offset != offset))
				ck_abort_msg("p = %" PRIu64 ": no row for %s", p, u128_text(q).digits);
		}
		ck_assert_uint_eq(rows, batch.rows.count);
	}
	batch_clear(&batch);
	sieve_clear(&sieve);
}
END_TEST

START_TEST(the_bounds_hold_for_each_variant_and_not_much_further)
{
	struct variant variant = variants[_i];

	ck_assert(variant_is_sound(&variant));
	variant.bits += 3;
	ck_assert(variant.method->backend == BACKEND_INTEGER || !variant_is_sound(&variant));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("trial factoring");
	TCase *tests = tcase_create("kernels");

	tcase_add_loop_test(tests, residues_match_gmp_at_both_ends_of_every_level, 0, PATH_DEVICE_COUNT);
	tcase_add_loop_test(tests, an_unrolled_build_serves_its_own_exponent_and_others, PATH_CARD_FP64,
			    PATH_DEVICE_COUNT);
	tcase_add_loop_test(tests, a_block_strikes_just_the_multiples_of_its_primes, PATH_INTEGER, PATH_CARD_INTEGER);
	tcase_add_test(tests, the_rows_of_a_wheel_hold_every_possible_factor);
	tcase_add_loop_test(tests, the_bounds_hold_for_each_variant_and_not_much_further, 0, VARIANT_COUNT);
	suite_add_tcase(suite, tests);
	return suite;
}
