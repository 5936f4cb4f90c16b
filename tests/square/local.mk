SQUARE_ORACLE = tests/square/oracle.c tests/square/oracle.h
SQUARE_WRAPS = $(AM_LDFLAGS) -Wl,--wrap=plan_choose,--wrap=program_lease

check_PROGRAMS += tests/square/kernels tests/square/lengths tests/square/machine tests/square/plans tests/square/words
TESTS += tests/square/kernels tests/square/machine tests/square/oclgrind.sh tests/square/plans tests/square/words
SLOW_BINARIES += tests/square/lengths
EXTRA_DIST += tests/square/oclgrind.sh

tests_square_kernels_SOURCES = tests/square/kernels.c $(SQUARE_ORACLE)
tests_square_kernels_LDADD = $(TEST_LIBS)
tests_square_kernels_LDFLAGS = $(SQUARE_WRAPS) -Wl,--wrap=buffer_lease
tests_square_lengths_SOURCES = tests/square/lengths.c $(SQUARE_ORACLE)
tests_square_lengths_LDADD = $(TEST_LIBS)
tests_square_lengths_LDFLAGS = $(SQUARE_WRAPS) -Wl,--wrap=engine_selftest
tests_square_machine_SOURCES = tests/square/machine.c $(SQUARE_ORACLE)
tests_square_machine_LDADD = $(TEST_LIBS)
tests_square_machine_LDFLAGS = $(SQUARE_WRAPS)
tests_square_plans_SOURCES = tests/square/plans.c $(SQUARE_ORACLE)
tests_square_plans_LDADD = $(TEST_LIBS)
tests_square_plans_LDFLAGS = $(SQUARE_WRAPS)
tests_square_words_SOURCES = tests/square/words.c $(SQUARE_ORACLE)
tests_square_words_LDADD = $(TEST_LIBS)
tests_square_words_LDFLAGS = $(SQUARE_WRAPS)
