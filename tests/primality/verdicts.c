/* PRP and Lucas-Lehmer give the published residues, and those of PARI/GP, in sound runs. */
#include <inttypes.h>
#include <primesieve.h>
#include <stdio.h>

#include "primality/harness.h"
#include "primality/ll.h"
#include "primality/prp.h"

static const struct {
	const struct task_kind *kind;
	uint64_t p;
	const char *options, *expected;
} vectors[] = {
	{ &ll_task, 9941, "{'iterations': 1000}", "{'res64': '6E4473C2E44ED134', 'iteration': 1000, 'status': null}" },
	{ &ll_task, 10007, "{'iterations': 1000, 'shift': 0}", "{'res64': 'B08768778715125B', 'shift-count': 0}" },
	{ &ll_task, 9941, "{'shift': 9940}", "{'res64': '0000000000000000', 'status': 'P', 'shift-count': 9940}" },
	{ &ll_task, 10007, "{}",
	  "{'worktype': 'LL', 'res64': '2CC5456D685892E3', 'status': 'C', 'error-code': '00000000', 'backend': "
	  "'gmp'}" },
	{ &ll_task, 10007, "{'iterations': 99999}", "{'res64': '2CC5456D685892E3', 'iteration': 10005}" },
	{ &ll_task, 10007, "{'iterations': 0}", "{'res64': '0000000000000004'}" },
	{ &ll_task, 10007, "{'iterations': 1}", "{'res64': '000000000000000E'}" },
	{ &prp_task, 9941, "{'iterations': 1000}", "{'res64': 'F58B351FC459D867', 'iteration': 1000, 'status': null}" },
	{ &prp_task, 10007, "{'iterations': 1000}", "{'res64': '00DAA82ABF1895CF'}" },
	{ &prp_task, 10007, "{'iterations': 10007}", "{'res64': '91EAC3159251B86A', 'status': null}" },
	{ &prp_task, 9941, "{}", "{'res64': '0000000000000001', 'status': 'P'}" },
	{ &prp_task, 10007, "{}",
	  "{'worktype': 'PRP-3', 'res64': '81FDA3E5F3D030EF', 'status': 'C', 'residue-type': 1, 'shift-count': 0,"
	  " 'error-code': '00000000', 'errors': {'gerbicz': 0}}" },
	{ &prp_task, 10007, "{'known-factors': ['240169']}",
	  "{'res64': '81FDA3E5F3D030EF', 'status': 'C', 'residue-type': 5, 'known-factors': ['240169']}" },
	{ &prp_task, 1063, "{'known-factors': ['1485761479']}",
	  "{'res64': 'E60E3BC81A3768F9', 'status': 'P', 'residue-type': 5}" },
	{ &prp_task, 29, "{'known-factors': ['233']}", "{'status': 'C'}" },
	{ &prp_task, 29, "{'known-factors': ['233', '1103']}", "{'status': 'P'}" },
};

START_TEST(published_vectors_match)
{
	struct facts facts = { vectors[_i].p };

	assert_members(run_to_end(vectors[_i].kind, host_context(), &facts, vectors[_i].options), vectors[_i].expected);
	ck_assert_ptr_null(facts.states);
	facts_clear(&facts);
}
END_TEST

START_TEST(they_match_when_stopped_at_every_step)
{
	struct facts facts = { vectors[_i].p };

	bench.stride = 211;
	assert_members(run_in_pieces(vectors[_i].kind, host_context(), &facts, vectors[_i].options),
		       vectors[_i].expected);
	ck_assert_uint_eq(count_files("residues"), 0);
	facts_clear(&facts);
}
END_TEST

START_TEST(the_long_residue_ends_in_the_short_one)
{
	struct facts facts = { 10007 };
	const char *residue = text_of(run_to_end(&prp_task, host_context(), &facts, "{}"), "res2048");

	ck_assert_uint_eq(strlen(residue), 512);
	ck_assert_mem_eq(residue, "9BB6DC6D", 8);
	ck_assert_str_eq(residue + 496, "81FDA3E5F3D030EF");
	facts_clear(&facts);
}
END_TEST

static const struct {
	const struct task_kind *kind;
	const char *residue; /* for PARI, of p and M */
} sweeps[] = {
	{ &prp_task, "if(p == 2, 1, lift(Mod(3, M)^(M - 1)))" },
	{ &ll_task, "my(s = Mod(4, M)); for(i = 3, p, s = s^2 - 2); if(p == 2, 0, lift(s))" },
};

static void check_sweep(size_t which, struct task_context context, uint64_t first, uint64_t last)
{
	char *script = xasprintf("f(p, M) = %s;\nforprime(p = %" PRIu64 ", %" PRIu64 ", printf(\"%%d %%s %%016X;\", p, "
				 "if(ispseudoprime(2^p - 1), \"P\", \"C\"), f(p, 2^p - 1) %% 2^64))",
				 sweeps[which].residue, first, last);
	char *expected = ask_pari(script);
	size_t count;
	uint64_t *primes = primesieve_generate_primes(first, last, &count, UINT64_PRIMES);
	struct task_item *items = xcalloc(count, sizeof(*items));
	struct report report = { 0 };

	for (size_t i = 0; i < count; i++)
		items[i].exponent = primes[i];
	ck_ok(test_run_task(sweeps[which].kind, &context, items, count, 3, &report));
	ck_assert_uint_eq(report.outcomes.count, count);
	VECTOR_FOREACH(note, &report.outcomes) {
		char line[64];

		snprintf(line, sizeof(line), "%" PRIu64 " %s %s;", note->exponent, text_of(note->value, "status"),
			 text_of(note->value, "res64"));
		ck_assert_msg(strstr(expected, line), "PARI does not say %s", line);
		assert_members(note->value, "{'error-code': '00000000'}");
		ck_assert_str_eq(text_of(note->value, "backend"), context.gpu ? backend_name(context.backend) : "gmp");
	}
	report_clear(&report);
	primesieve_free(primes);
	free(items);
	free(expected);
	free(script);
}

START_TEST(lanes_agree_with_pari)
{
	bench.stride = 100;
	check_sweep(_i, host_context(), 2, 1300);
}
END_TEST

START_TEST(lanes_on_the_device_agree_with_pari)
{
	check_sweep(_i, device_context(BACKEND_FP64), 4200, 4260);
}
END_TEST

START_TEST(each_run_takes_a_new_shift)
{
	struct facts facts = { 4423 };
	json_t *first = json_object_get(run_to_end(&ll_task, host_context(), &facts, "{}"), "shift-count");
	bool differs = false;

	for (int i = 0; i < 3; i++)
		differs |= !json_equal(
			first, json_object_get(run_to_end(&ll_task, host_context(), &facts, "{}"), "shift-count"));
	ck_assert(differs);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_jacobi_symbol_of_zero_is_a_factor)
{
	struct facts facts = { 218453 };

	assert_members(run_to_end(&ll_task, host_context(), &facts, "{'iterations': 40}"),
		       "{'error-code': '00000000'}");
	ck_assert_uint_eq(facts.factors.count, 1);
	ck_assert_uint_eq(mpz_get_ui(facts.factors.items[0].value), 1310719);
	facts_clear(&facts);
}
END_TEST

START_TEST(the_self_tests_pass)
{
	const struct task_context context = host_context();

	ck_ok(sweeps[_i].kind->self_test(&context));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("verdicts");
	TCase *cases = tcase_create("verdicts");

	tcase_add_loop_test(cases, published_vectors_match, 0, ARRAY_LENGTH(vectors));
	tcase_add_loop_test(cases, they_match_when_stopped_at_every_step, 0, ARRAY_LENGTH(vectors));
	tcase_add_test(cases, the_long_residue_ends_in_the_short_one);
	tcase_add_loop_test(cases, lanes_agree_with_pari, 0, ARRAY_LENGTH(sweeps));
	tcase_add_loop_test(cases, lanes_on_the_device_agree_with_pari, 0, ARRAY_LENGTH(sweeps));
	tcase_add_test(cases, each_run_takes_a_new_shift);
	tcase_add_test(cases, a_jacobi_symbol_of_zero_is_a_factor);
	tcase_add_loop_test(cases, the_self_tests_pass, 0, ARRAY_LENGTH(sweeps));
	suite_add_tcase(suite, cases);
	return suite;
}
