SERVICE_TESTS = \
	tests/service/manual.sh
TESTS += $(SERVICE_TESTS)
EXTRA_DIST += $(SERVICE_TESTS) \
	tests/service/container.sh \
	tests/service/lib.sh \
	tests/service/systemd-inside.sh \
	tests/service/systemd.sh

check-systemd:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/service/systemd.sh

.PHONY: check-systemd
