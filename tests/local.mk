# A test program is its sources and $(TEST_LIBS). The scripts in SLOW_TESTS and the programs in
# SLOW_BINARIES run under "make check-slow" alone.
check_LIBRARIES = libtest.a
libtest_a_SOURCES = \
	tests/support/fixture.c tests/support/fixture.h \
	tests/support/main.c
TEST_LIBS = libtest.a $(LDADD) $(CHECK_LIBS)

check_PROGRAMS =
TESTS =
SLOW_TESTS =
SLOW_BINARIES =
TEST_EXTENSIONS = .sh
# PoCL's cache stands apart from perfectd's, which a test of faults would wipe while other tests build in it.
AM_TESTS_ENVIRONMENT = export abs_top_builddir='$(abs_top_builddir)' abs_top_srcdir='$(abs_top_srcdir)' \
	XDG_CACHE_HOME='$(abs_top_builddir)/tests/cache' POCL_CACHE_DIR='$(abs_top_builddir)/tests/cache/pocl';

# Automake's harness has rules only for the programs that are always in TESTS.
check-slow: $(SLOW_BINARIES)
	$(AM_TESTS_ENVIRONMENT) for program in $(SLOW_BINARIES); do ./$$program || exit; done
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(SLOW_TESTS)'

clean-local:
	rm -rf tests/cache

.PHONY: check-slow

include tests/fuzz/local.mk
include tests/divisors/local.mk
include tests/cluster/local.mk
include tests/debian/local.mk
include tests/gimps/local.mk
include tests/gpu/local.mk
include tests/primality/local.mk
include tests/service/local.mk
include tests/square/local.mk
include tests/trial/local.mk
include tests/unit/local.mk
