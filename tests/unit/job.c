/* The job grammar and GIMPS work lines. */
#include "job/job.h"
#include "support/fixture.h"

static const struct {
	const char *typed, *meant;
} spellings[] = {
	{ "127", "search 127" },
	{ "  FACTOR\tM127  Bits = 10 .. 20 ALL # why not", "factor 127 bits=10..20 all" },
	{ "ll 89, 31,61;31", "ll 31 61 89" },
	{ "prp 2^136279841-1", "prp 136279841" },
	{ "prp 136_279_841 136,279,841 m136279841 136.279.841", "prp 136279841" },
	{ "ll 127,521,607,1279", "ll 127 521 607 1279" },
	{ "factor 140M..141.5m bits=64", "factor 140000000..141500000 bits=64" },
	{ "factor 1,000..2,000 1500..2^11 M127..M521", "factor 127..521 1000..2048" },
	{ "factor 4294967357 k=2^64..2^64+5", "factor 4294967357 k=18446744073709551616..18446744073709551621" },
	{ "factor 9223372036854775783 k=7", "factor 9223372036854775783 k=7" },
	{ "pm1 10007 b2=3e7 b1=1M again", "pm1 10007 b1=1000000 b2=30000000 again" },
	{ "2..10G priority=9", "search 2..10000000000 priority=9" },
};

START_TEST(spellings_mean_one_job)
{
	struct job job, again;

	ck_ok(job_parse(spellings[_i].typed, false, &job));
	ck_assert_str_eq(job.text, spellings[_i].meant);
	ck_ok(job_parse(job.text, false, &again));
	ck_assert_str_eq(again.text, job.text);
	job_clear(&job);
	job_clear(&again);
}
END_TEST

static const struct {
	const char *typed, *cause;
} refusals[] = {
	{ "", "no prime exponent" },
	{ "ll 1", "not prime" },
	{ "ll 4377557231", "not prime: " },
	{ "ll 91", "7 divides it" },
	{ "ll 127,521,609", "spaces between the numbers" },
	{ "ll 1.36E+08", "rounded" },
	{ "ll 12x7", "not a whole number" },
	{ "ll -7", "not a whole number" },
	{ "ll 1.5", "not a whole number" },
	{ "factor 18446744073709551629", "below 2^63" },
	{ "factor 2..2^200", "below 2^63" },
	{ "factor 100..2", "ends before it begins" },
	{ "facter 127", "did you mean 'factor'" },
	{ "factor 127 bit=5", "did you mean 'bits'" },
	{ "factor 127 bits=129", "from 0 to 128" },
	{ "factor 127 bits=70..70", "HI must be above LO" },
	{ "factor 127 bits=70 bits=71", "twice" },
	{ "factor 127 bits=70 k=1..2", "not both" },
	{ "factor 127 k=1..2^127", "below 2^128" },
	{ "factor 127 all=1", "takes no value" },
	{ "ll 127 bits=70", "not an option of ll" },
	{ "ll 4294967357", "only trial factoring" },
	{ "ll @/etc/passwd", "opens no file" },
	{ "Factor=N/A,10007", "at least 2 fields" },
	{ "Factor=10007,128", "ends at 2^128" },
	{ "Factor=10007,60,61,62", "too many fields" },
	{ "Factor=10007..10009,60,61", "one exponent" },
	{ "PRP=1,2,10007,1", "only Mersenne numbers" },
	{ "PRP=1,2,10007,-1,99,0,5,1", "base 3" },
	{ "PRP=1,2,10007,-1,99,0,3,4", "residue type 4" },
	{ "PRP=1,2,10007,-1,\"240171\"", "known factors: '240171' is not a factor of M10007" },
	{ "PRP=1,2,10007,-1,\"240169", "pair of quotes" },
	{ "ECM2=1,2,1277,-1,1000,1000,1", "not a kind of work" },
	{ "B1=5;", "KEYWORD=FIELDS" },
};

START_TEST(refusals_name_the_cause)
{
	struct job job;

	ck_refused(job_parse(refusals[_i].typed, false, &job), refusals[_i].cause);
}
END_TEST

START_TEST(a_true_but_overlong_factor_is_refused_for_its_length)
{
	struct job job;
	mpz_t cofactor;
	char *line;

	mpz_init(cofactor);
	mpz_ui_pow_ui(cofactor, 2, 10007);
	mpz_sub_ui(cofactor, cofactor, 1);
	mpz_divexact_ui(cofactor, cofactor, 240169);
	gmp_asprintf(&line, "PRP=1,2,10007,-1,\"%Zd\"", cofactor);
	ck_refused(job_parse(line, false, &job), "longer than the 2000 digits");
	free(line);
	mpz_clear(cofactor);
}
END_TEST

static struct job parsed(const char *text, enum job_verb verb, uint64_t p)
{
	struct job job;

	ck_ok(job_parse(text, false, &job));
	ck_assert_int_eq(job.verb, verb);
	ck_assert_uint_eq(job.exponents.items->first, p);
	return job;
}

START_TEST(work_lines_are_read_in_every_dialect)
{
	struct job jobs[] = {
		parsed("factor = 0123456789abcdef0123456789ABCDEF, M142000003, 76, 77 // mine", JOB_FACTOR, 142000003),
		parsed("DoubleCheck=N/A,FFT2=8M,83000009,75,0", JOB_LL, 83000009),
		parsed("PRPDC=N/A,1,2,10007,-1,99,0,3,5,\"240169,60282169\"", JOB_PRP, 10007),
		parsed("Pminus1=0,1,2,142000003,-1,1000000,30000000,77", JOB_PM1, 142000003),
		parsed("B1=5000,B2=90000;PFactor=N/A,1,2,142000003,-1,77,1.3", JOB_PM1, 142000003),
		parsed("Pfactor=142000003,77,1", JOB_PM1, 142000003),
		parsed("CERT=N/A,1,2,142000003,-1,138672", JOB_CERT, 142000003),
	};

	ck_assert_str_eq(jobs[0].terms.aid, "0123456789ABCDEF0123456789ABCDEF");
	ck_assert(jobs[0].options[OPTION_BITS].low == 76 && job_number(&jobs[0], OPTION_BITS) == 77);
	ck_assert(job_has(&jobs[1], OPTION_AGAIN) && jobs[1].terms.trial_bits == 75 && jobs[1].terms.tests_saved == 1);
	ck_assert_uint_eq(json_array_size(jobs[2].terms.known_factors), 2);
	ck_assert(job_number(&jobs[3], OPTION_B1) == 1000000 && job_number(&jobs[3], OPTION_B2) == 30000000);
	ck_assert(job_number(&jobs[4], OPTION_B2) == 90000 && jobs[4].terms.tests_saved == 1.3);
	ck_assert(jobs[5].terms.trial_bits == 77 && jobs[5].terms.tests_saved == 1);
	ck_assert_uint_eq(job_number(&jobs[6], OPTION_ITERATIONS), 138672);
	for (size_t i = 0; i < ARRAY_LENGTH(jobs); i++)
		job_clear(&jobs[i]);
}
END_TEST

/* At every size, across the change from sieving to testing, and with ranges that overlap. */
START_TEST(a_walk_gives_exactly_the_primes)
{
	mpz_t number;

	mpz_init(number);
	for (unsigned bits = 11; bits <= 63; bits += bits == 43 ? 1 : 4) {
		const uint64_t base = (UINT64_C(1) << bits) - (bits < 63 ? 1000 : 2048),
			       from = base + test_random_below(500);
		exponent_set set = { 0 };
		struct exponent_walk walk;
		bool named[2048] = { 0 };

		for (int i = 0; i < 4; i++) {
			const uint64_t first = test_random_below(1500), last = first + 1 + test_random_below(500);

			*vector_push(&set) = (struct exponent_range){ base + first, base + last };
			memset(named + first, true, last - first + 1);
		}
		exponent_set_normalize(&set);
		exponent_walk_begin(&walk, &set, from);
		for (uint64_t n = from; n < base + ARRAY_LENGTH(named); n++) {
			mpz_set_ui(number, n);
			ck_assert(exponent_set_contains(&set, n) == named[n - base]);
			if (named[n - base] && mpz_probab_prime_p(number, 30))
				ck_assert_uint_eq(exponent_walk_next(&walk), n);
		}
		ck_assert_uint_eq(exponent_walk_next(&walk), 0);
		exponent_walk_end(&walk);
		vector_free(&set);
	}
	mpz_clear(number);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("job");
	TCase *cases = tcase_create("job");

	tcase_add_loop_test(cases, spellings_mean_one_job, 0, ARRAY_LENGTH(spellings));
	tcase_add_loop_test(cases, refusals_name_the_cause, 0, ARRAY_LENGTH(refusals));
	tcase_add_test(cases, a_true_but_overlong_factor_is_refused_for_its_length);
	tcase_add_test(cases, work_lines_are_read_in_every_dialect);
	tcase_add_test(cases, a_walk_gives_exactly_the_primes);
	suite_add_tcase(suite, cases);
	return suite;
}
