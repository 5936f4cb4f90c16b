SERVICE_TESTS = \
	tests/service/daemon.sh \
	tests/service/devices.sh \
	tests/service/durability.sh \
	tests/service/format-1.sh \
	tests/service/manual.sh \
	tests/service/parties.sh \
	tests/service/run.sh \
	tests/service/socket.sh
SLOW_SERVICE_TESTS = tests/service/install.sh tests/service/kills.sh tests/service/memory.sh tests/service/soak.sh
TESTS += $(SERVICE_TESTS)
SLOW_TESTS += $(SLOW_SERVICE_TESTS)
EXTRA_DIST += $(SERVICE_TESTS) $(SLOW_SERVICE_TESTS) \
	tests/service/container.sh \
	tests/service/format-1.tar.gz \
	tests/service/isolated.sh \
	tests/service/lib.sh \
	tests/service/systemd-inside.sh \
	tests/service/systemd.sh

check_PROGRAMS += tests/service/shim.so
tests_service_shim_so_SOURCES = tests/service/shim.c
tests_service_shim_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_service_shim_so_LDFLAGS = -shared
tests_service_shim_so_LDADD = -ldl

check-systemd:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/service/systemd.sh

.PHONY: check-systemd
