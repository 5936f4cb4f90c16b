#!/bin/bash
# Races "perfectd run" against PRPLL on the same card, and against GMP on the CPU.
#
# Usage: square.sh PERFECTD ROW...          perfectctl must lie beside PERFECTD
#   prp       PRP at four sizes                            needs PRPLL
#   integer   --backend integer against PRPLL's NTT        needs PRPLL
#   ll        LL against PRP
#   small     ll 2..50000 against GMP on every core        needs SQUARE_GMP (make bench/square_gmp)
#   cpu       the CPU device against GMP on one core       needs SQUARE_GMP
#
# PRPLL names its binary. RACE_SECONDS (30) is how long our steady rate is measured, with one checkpoint in that time;
# CHECKPOINT_SECONDS changes that. PRP_EXPONENTS and CPU_EXPONENTS replace the exponents.
# shellcheck source=peers.sh
. "$(dirname "$0")/peers.sh"

race_seconds=${RACE_SECONDS:-30}

PRPLL_RECORD_NTT=1:512:8:512:202
record_us=

fraction_done() {
	"${perfectd%/*}/perfectctl" --socket "$work/socket" --json status 2>/dev/null |
		sed -n 's/.*"fraction":\([0-9.e-]*\).*/\1/p' | grep -v '^0\.0$' || true
}

# next_report PID: waits for the daemon's progress to change, and sets fraction and moment.
next_report() {
	local before
	before=$(fraction_done)
	until fraction=$(fraction_done) && [ -n "$fraction" ] && [ "$fraction" != "$before" ]; do
		kill -0 "$1" 2>/dev/null || { cat "$work/log" >&2 && exit 1; }
		sleep 0.01
	done
	moment=$EPOCHREALTIME
}

# our_job TEST P OPTION...: sets us, the steady microseconds an iteration; cpu_us, its CPU time; and details.
our_job() {
	local test=$1 p=$2 launched=$EPOCHREALTIME pid began first cpu
	shift 2
	rm -rf "$work/state"
	echo "checkpoint_seconds = ${CHECKPOINT_SECONDS:-$(calculate %.1f "$race_seconds * 0.7")};" >"$work/perfectd.conf"
	"$perfectd" --config "$work/perfectd.conf" --state-dir "$work/state" --socket "$work/socket" "$@" \
		run "$test" "$p" "iterations=$((p - 2))" >/dev/null 2>"$work/log" &
	pid=$!
	next_report $pid
	details="started in $(calculate %.1f "$moment - $launched") s"
	sleep 1
	next_report $pid
	began=$moment first=$fraction cpu=$(cpu_seconds $pid)
	sleep "$race_seconds"
	next_report $pid
	us=$(calculate %.1f "1e6 * ($moment - $began) / (($fraction - $first) * $p)")
	cpu_us=$(calculate %.1f "1e6 * ($(cpu_seconds $pid) - $cpu) / (($fraction - $first) * $p)")
	details+=", host $(calculate %.1f%% "100 * $cpu_us / $us"), $(card_mib) MiB"
	details+=", $(sed -n 's/.*using device [0-9]* (\(.*\))/\1/p' "$work/log")"
	kill $pid
	wait $pid || true
}

race_prp() {
	local p peer
	for p in ${PRP_EXPONENTS:-$RECORD 82589933 150000001 332200007}; do
		peer=$(prpll_microseconds "$p")
		our_job prp "$p"
		[ "$p" != $RECORD ] || record_us=$us
		echo "PRP $p: $us against $peer us, $(calculate %.2fx "$peer / $us") ($details)"
	done
}

race_integer() {
	local peer
	peer=$(prpll_microseconds $RECORD $PRPLL_RECORD_NTT)
	our_job prp $RECORD --backend integer
	echo "PRP $RECORD, integer: $us against $peer us, $(calculate %.2fx "$peer / $us") ($details)"
}

race_ll() {
	[ -n "$record_us" ] || { our_job prp $RECORD && record_us=$us; }
	our_job ll $RECORD
	echo "LL $RECORD: $us against $record_us us for PRP, $(calculate %+.1f%% "100 * ($us / $record_us - 1)") ($details)"
}

race_small() {
	local began ours core_seconds
	core_seconds=$(gmp_test_seconds 1 50000)
	rm -rf "$work/state"
	began=$EPOCHREALTIME
	"$perfectd" --state-dir "$work/state" run --found ll 2..50000 >"$work/out" 2>"$work/log"
	ours=$(calculate %.1f "$EPOCHREALTIME - $began")
	echo "ll 2..50000: $ours s against $core_seconds s of GMP over $(nproc) cores," \
		"$(calculate %.1fx "$core_seconds / $(nproc) / $ours") ($(wc -l <"$work/out") primes)"
}

race_cpu() {
	local p peer
	for p in ${CPU_EXPONENTS:-1000003 1257787 6972593}; do
		peer=$("${SQUARE_GMP:?}" "$p" 2)
		our_job prp "$p" --device cpu
		echo "PRP $p, CPU: $cpu_us against $peer us of CPU time, $(calculate %.2fx "$peer / $cpu_us") ($us us elapsed, $details)"
	done
}

for row; do
	"race_$row"
done
