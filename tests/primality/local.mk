check_LIBRARIES += libharness.a
libharness_a_SOURCES = \
	tests/primality/faulty_machine.c \
	tests/primality/harness.c tests/primality/harness.h
HARNESS_LIBS = libharness.a $(TEST_LIBS)
HARNESS_WRAPS = $(AM_LDFLAGS) -Wl,--undefined=bench \
	-Wl,--wrap=machine_open,--wrap=machine_enlarge,--wrap=machine_info,--wrap=machine_store \
	-Wl,--wrap=machine_prepare,--wrap=machine_multiply,--wrap=machine_square \
	-Wl,--wrap=machine_square_minus_two,--wrap=machine_square_times_three

check_PROGRAMS += tests/primality/verdicts
TESTS += tests/primality/verdicts
tests_primality_verdicts_SOURCES = tests/primality/verdicts.c
tests_primality_verdicts_LDADD = $(HARNESS_LIBS)
tests_primality_verdicts_LDFLAGS = $(HARNESS_WRAPS)

check_PROGRAMS += tests/primality/recovery
TESTS += tests/primality/recovery
tests_primality_recovery_SOURCES = tests/primality/recovery.c
tests_primality_recovery_LDADD = $(HARNESS_LIBS)
tests_primality_recovery_LDFLAGS = $(HARNESS_WRAPS)

check_PROGRAMS += tests/primality/pm1
TESTS += tests/primality/pm1
tests_primality_pm1_SOURCES = tests/primality/pm1.c
tests_primality_pm1_LDADD = $(HARNESS_LIBS)
tests_primality_pm1_LDFLAGS = $(HARNESS_WRAPS)

check_PROGRAMS += tests/primality/proofs
TESTS += tests/primality/proofs
tests_primality_proofs_SOURCES = tests/primality/proofs.c
tests_primality_proofs_LDADD = $(HARNESS_LIBS)
tests_primality_proofs_LDFLAGS = $(HARNESS_WRAPS)

check_PROGRAMS += tests/primality/plans
TESTS += tests/primality/plans
tests_primality_plans_SOURCES = tests/primality/plans.c
tests_primality_plans_LDADD = $(HARNESS_LIBS)
tests_primality_plans_LDFLAGS = $(HARNESS_WRAPS)

check_PROGRAMS += tests/primality/long_runs
SLOW_BINARIES += tests/primality/long_runs
tests_primality_long_runs_SOURCES = tests/primality/long_runs.c
tests_primality_long_runs_LDADD = $(HARNESS_LIBS)
tests_primality_long_runs_LDFLAGS = $(HARNESS_WRAPS)

check_PROGRAMS += tests/primality/memory
TESTS += tests/primality/memory
tests_primality_memory_SOURCES = tests/primality/memory.c
tests_primality_memory_LDADD = $(HARNESS_LIBS)
tests_primality_memory_LDFLAGS = $(HARNESS_WRAPS) -Wl,--wrap=buffer_lease,--wrap=stream_launch_with

TESTS += tests/primality/service.sh
SLOW_TESTS += tests/primality/sweep.sh
EXTRA_DIST += tests/primality/service.sh tests/primality/sweep.sh
