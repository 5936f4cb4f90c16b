# shellcheck shell=bash
# What the shell tests share. A test defines its cases as functions and hands them to run_cases. Each case runs in a
# subshell, in an empty directory, with the built programs on its PATH.
set -euo pipefail

: "${abs_top_builddir:?run this through make check}" "${abs_top_srcdir:?}"
export PATH=$abs_top_builddir:$PATH LC_ALL=C
seed=${TEST_SEED:-1}

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

assert_eq() {
	[ "$1" == "$2" ] || fail "expected '$1' but got '$2'"
}

assert_in() {
	[[ $2 == *"$1"* ]] || fail "'$1' is not in: $2"
}

# assert_exit STATUS WORDS COMMAND...: the command ends with that status, and with the words in its output.
assert_exit() {
	local status=0 output
	output=$("${@:3}" 2>&1) || status=$?
	[ "$status" -eq "$1" ] || fail "'${*:3}' gave status $status, not $1: $output"
	assert_in "$2" "$output"
}

# Waits until the command succeeds. The limit only ends a test that has failed.
eventually() {
	local deadline=$((SECONDS + ${TEST_PATIENCE:-240}))
	until "$@" >/dev/null 2>&1; do
		[ $SECONDS -lt $deadline ] || fail "never came true: $*"
		sleep 0.05
	done
}

# Whether a jq filter holds for the daemon's status, or for the array of its jobs.
status_is() { perfectctl --json status | jq -e "$1"; }
jobs_are() { perfectctl --json list | jq -se "$1"; }

# Starts the daemon on perfectd.conf, with its store in state/ and its log in daemon.log. Sets $daemon.
start_daemon() {
	touch perfectd.conf
	perfectd --config perfectd.conf --state-dir state --socket "$PERFECTD_SOCKET" 2> >(cat >>daemon.log) &
	daemon=$!
	eventually perfectctl status
}

stop_daemon() {
	kill -TERM "$daemon"
	wait "$daemon" || fail "the daemon ended with status $?"
}

kill_daemon() {
	kill -KILL "$daemon"
	wait "$daemon" 2>/dev/null || true
}

# configure TEXT: replaces the config, and has the daemon apply it.
configure() {
	echo "$1" >perfectd.conf
	perfectctl reload >/dev/null
}

heap_kib() { awk '/^RssAnon/ { print $2 }' "/proc/$1/status"; }

# Result lines without what depends on when and where they were computed.
essentials() {
	jq -c '{exponent, worktype, status, factors, bitlo, bithi, klo, khi, res64, iteration} | del(.[] | nulls)'
}

end_case() {
	local status=$?
	{ jobs -p | xargs -r kill -KILL && wait; } 2>/dev/null || true
	[ $status -eq 0 ] || [ ! -f daemon.log ] || tail -n 40 daemon.log
	rm -rf "$scratch"
}

# Bash seeds RANDOM anew in each subshell, so what a pipeline or $(...) draws from it does not follow the seed.
run_case() {
	RANDOM=$seed
	scratch=$(mktemp -d)
	cd "$scratch"
	trap end_case EXIT
	export XDG_STATE_HOME=$scratch/xdg PERFECTD_SOCKET=$scratch/socket
	"$1"
}

# CASES in the environment picks some.
run_cases() {
	local name began failed=0 passed=0
	for name in ${CASES:-$*}; do
		began=$SECONDS
		(run_case "$name") &
		if wait $!; then passed=$((passed + 1)); else failed=$((failed + 1)) name="FAILED $name"; fi
		echo "$name ($((SECONDS - began)) s)"
	done
	echo "$passed passed, $failed failed"
	[ $failed -eq 0 ]
}

# Has the programs that start from now on obey the file "fault"; see shim.c.
use_shim() {
	export LD_PRELOAD=$abs_top_builddir/tests/service/shim.so SHIM_FAULT=$PWD/fault
}

# use_cache DIRECTORY: for measurements and kernels, in place of the caches that all tests share.
use_cache() {
	export XDG_CACHE_HOME=$PWD/$1
	unset POCL_CACHE_DIR
}

# Only PoCL, as two devices with different names: 0 is "basic" and 1 is "pthread".
use_two_devices() {
	mkdir vendors
	cp /etc/OpenCL/vendors/pocl.icd vendors
	export OCL_ICD_VENDORS=$PWD/vendors POCL_DEVICES="pthread basic"
}

# A job that outlasts any test, and the last k of it that the store holds.
export endless_job="factor 140000041 bits=76..77"
covered() { perfectctl --json results 140000041 | jq -sr '.[0].khi // 0'; }
covered_past() { [ "$(covered)" -gt "$1" ]; }
