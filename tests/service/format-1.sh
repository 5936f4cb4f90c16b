#!/bin/bash
# A store as version 0.1.0 wrote it must open, whole, in every later version. Never regenerate format-1.tar.gz.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

the_store_opens_whole_and_its_work_goes_on() {
	tar -xf "$abs_top_srcdir/tests/service/format-1.tar.gz" --no-same-owner
	assert_exit 0 "is sound" perfectd check-store --state-dir state
	start_daemon
	status_is '.state == "paused"'
	assert_eq "$(cat results)" "$(perfectctl --json results | essentials)"
	assert_eq "$(cat jobs)" "$(perfectctl --json list | jq -c '[.id, .job, .state, .origin]')"
	assert_eq "$(cat orders)" "$(perfectctl output 4)"
	perfectctl resume
	assert_in "composite: PRP residue $(gp -q <<<'m = 2^30011 - 1; printf("%016X", lift(Mod(3, m)^(m - 1)) % 2^64)')" \
		"$(perfectctl add --wait prp 30011)"
	status_is '.since_start.faults == 0'
	assert_eq "" "$(grep warning daemon.log)"
}

run_cases the_store_opens_whole_and_its_work_goes_on
