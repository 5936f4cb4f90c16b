TRIAL_HARNESS = tests/trial/harness.c tests/trial/harness.h

check_PROGRAMS += tests/trial/factors tests/trial/faults tests/trial/kernels tests/trial/simulated
TESTS += tests/trial/factors tests/trial/faults tests/trial/kernels tests/trial/oclgrind.sh
EXTRA_DIST += tests/trial/oclgrind.sh

tests_trial_factors_SOURCES = tests/trial/factors.c $(TRIAL_HARNESS)
tests_trial_factors_LDADD = $(TEST_LIBS)
tests_trial_faults_SOURCES = tests/trial/faults.c $(TRIAL_HARNESS)
tests_trial_faults_LDADD = $(TEST_LIBS) -ldl
tests_trial_kernels_SOURCES = tests/trial/kernels.c $(TRIAL_HARNESS)
tests_trial_kernels_LDADD = $(TEST_LIBS)
tests_trial_simulated_SOURCES = tests/trial/simulated.c $(TRIAL_HARNESS)
tests_trial_simulated_LDADD = $(TEST_LIBS)
