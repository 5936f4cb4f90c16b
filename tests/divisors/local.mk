check_PROGRAMS += tests/divisors/arith tests/divisors/audit tests/divisors/devices
TESTS += tests/divisors/arith tests/divisors/audit tests/divisors/devices tests/divisors/jobs.sh
SLOW_TESTS += tests/divisors/sharing.sh
EXTRA_DIST += tests/divisors/jobs.sh tests/divisors/sharing.sh

tests_divisors_arith_SOURCES = tests/divisors/arith.c
tests_divisors_arith_LDADD = $(TEST_LIBS)
tests_divisors_audit_SOURCES = tests/divisors/audit.c
tests_divisors_audit_LDADD = $(TEST_LIBS)
tests_divisors_devices_SOURCES = tests/divisors/devices.c
tests_divisors_devices_LDADD = $(TEST_LIBS) -ldl
