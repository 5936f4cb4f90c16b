EXTRA_PROGRAMS += tests/fuzz/config tests/fuzz/gimps tests/fuzz/job tests/fuzz/proof tests/fuzz/socket
EXTRA_DIST += tests/fuzz/fuzz.h tests/fuzz/run.sh

tests_fuzz_config_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_gimps_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_job_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_proof_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_socket_LDFLAGS = -fsanitize=fuzzer

fuzz:
	$(srcdir)/tests/fuzz/run.sh

.PHONY: fuzz
