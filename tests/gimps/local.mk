TESTS += tests/gimps/work_dirs.sh
EXTRA_DIST += tests/gimps/autoprimenet.sh tests/gimps/stand_in.py tests/gimps/work_dirs.sh

check_PROGRAMS += tests/gimps/crash.so tests/gimps/half_test
tests_gimps_crash_so_SOURCES = tests/gimps/crash.c
tests_gimps_crash_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_gimps_crash_so_LDFLAGS = -shared
tests_gimps_crash_so_LDADD = -ldl
tests_gimps_half_test_LDADD = $(COMMON_LIBS)

# make check-autoprimenet AUTOPRIMENET=/path/to/autoprimenet.py
check-autoprimenet:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/gimps/autoprimenet.sh

.PHONY: check-autoprimenet
