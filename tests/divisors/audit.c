/* A search by divisor as the audit of what trial factoring has stored. */
#include <sys/wait.h>

#include "store/facts_record.h"
#include "support/fixture.h"

/* 16223, with k = 1, divides M8111. */
START_TEST(only_a_factor_in_a_cleared_range_is_a_fault)
{
	const bool cleared = _i == 1;
	struct facts facts = { .exponent = 8111 };
	struct store *store;

	k_ranges_add(&facts.covered, (struct k_range){ cleared ? 1 : 2, 1000 });
	ck_ok(store_open(test_directory(), &store));
	facts_save(store, &facts);
	ck_ok(store_commit(store));
	store_close(store);
	facts_clear(&facts);

	char *command = xasprintf("\"$abs_top_builddir/perfectd\" --state-dir '%s' run divisors 2..10G q=16223 2>&1",
				  test_directory());
	FILE *run = popen(command, "r"); /* NOLINT(cert-env33-c) */
	char output[1024] = "";

	ck_assert_uint_gt(fread(output, 1, sizeof(output) - 1, run), 0);
	const int status = pclose(run);

	ck_assert(WIFEXITED(status) && WEXITSTATUS(status) == cleared);
	ck_assert_ptr_nonnull(strstr(output, "M8111 has the factor 16223"));
	ck_assert_msg(!strstr(output, "held to be clear") == !cleared, "%s", output);
	free(command);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("audit");
	TCase *tcase = tcase_create("all");

	tcase_set_timeout(tcase, 60);
	tcase_add_loop_test(tcase, only_a_factor_in_a_cleared_range_is_a_fault, 0, 2);
	suite_add_tcase(suite, tcase);
	return suite;
}
