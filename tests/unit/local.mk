UNIT_TESTS = tests/unit/arith tests/unit/config tests/unit/input tests/unit/job tests/unit/plan tests/unit/store
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

tests_unit_arith_LDADD = $(TEST_LIBS)
tests_unit_config_LDADD = $(TEST_LIBS)
tests_unit_input_LDADD = $(TEST_LIBS)
tests_unit_job_LDADD = $(TEST_LIBS)
tests_unit_plan_LDADD = $(TEST_LIBS)
tests_unit_store_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/unit/coverage
TESTS += tests/unit/coverage
tests_unit_coverage_LDADD = $(TEST_LIBS)
