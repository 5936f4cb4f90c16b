#!/bin/bash
# Races "perfectd run" against PRPLL on the same card, and against GMP on the CPU.
#
# Usage: square.sh PERFECTD ROW...          perfectctl must lie beside PERFECTD
#   prp       PRP at four sizes                            needs PRPLL
#   random    PRP at 8 random exponents from 80M to 160M   needs PRPLL
#   many      several tests at a time, from 1M to 20M      needs PRPLL
#   integer   --backend integer against PRPLL's NTT        needs PRPLL
#   ll        LL against PRP
#   bare      PRP against a bare loop of its kernels       needs SQUARE_LOOP (make bench/square_loop)
#   small     ll 2..50000 against GMP on every core        needs SQUARE_GMP (make bench/square_gmp)
#   cpu       the CPU device against GMP, core for core    needs SQUARE_GMP
#
# PRPLL names its binary. RACE_SECONDS (30) is how long our steady rate is measured, with one checkpoint in that time;
# CHECKPOINT_SECONDS changes that. PRP_EXPONENTS and CPU_EXPONENTS replace the exponents, SEED the random seed, and
# PRPLL_WORKERS the numbers of workers that are tried (1 2 3 4).
# shellcheck source=peers.sh
. "$(dirname "$0")/peers.sh"

race_seconds=${RACE_SECONDS:-30}

RECORD=136279841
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

# our_job TEST EXPONENTS OPTION...: sets us, the steady microseconds an iteration; cpu_us, its CPU time; and details.
our_job() {
	local test=$1 exponents launched=$EPOCHREALTIME iterations all pid began first cpu
	read -rd '' -a exponents <<<"$2" || true
	iterations=$((exponents[0] - 2)) all=$((${#exponents[@]} * iterations))
	shift 2
	rm -rf "$work/state"
	echo "checkpoint_seconds = ${CHECKPOINT_SECONDS:-$(calculate %.1f "$race_seconds * 0.7")};" >"$work/perfectd.conf"
	"$perfectd" --config "$work/perfectd.conf" --state-dir "$work/state" --socket "$work/socket" "$@" \
		run "$test" "${exponents[@]}" "iterations=$iterations" >/dev/null 2>"$work/log" &
	pid=$!
	next_report $pid
	details="started in $(calculate %.1f "$moment - $launched") s"
	sleep 1
	next_report $pid
	began=$moment first=$fraction cpu=$(cpu_seconds $pid)
	sleep "$race_seconds"
	next_report $pid
	us=$(calculate %.2f "1e6 * ($moment - $began) / (($fraction - $first) * $all)")
	cpu_us=$(calculate %.1f "1e6 * ($(cpu_seconds $pid) - $cpu) / (($fraction - $first) * $all)")
	details+=", host $(calculate %.1f%% "100 * $cpu_us / $us"), $(card_mib) MiB"
	details+=", $(sed -n 's/.*using device [0-9]* (\(.*\))/\1/p' "$work/log")"
	kill $pid
	wait $pid || true
}

# race_exponent P: adds to ratios.
race_exponent() {
	local peer
	peer=$(prpll_microseconds "$1")
	our_job prp "$1"
	[ "$1" != $RECORD ] || record_us=$us
	ratios+=("$(calculate %.3f "$peer / $us")")
	echo "PRP $1: $us against $peer us, ${ratios[-1]}x ($details)"
}

race_prp() {
	local p ratios=()
	for p in ${PRP_EXPONENTS:-$RECORD 82589933 150000001 332200007}; do
		race_exponent "$p"
	done
}

race_random() {
	local p ratios=()
	for p in $(draw_spread 8 80000000 160000000); do
		race_exponent "$p"
	done
	print_mean "PRP from 80M to 160M" "${ratios[@]}"
}

# Our job has 100 exponents, of which perfectd takes as many at a time as it sees fit.
race_many() {
	local p workers family peers peer ratios=()
	for p in $(draw_spread 4 1000000 20000000); do
		peers=$(for workers in ${PRPLL_WORKERS:-1 2 3 4}; do
			for family in "${PRPLL_FAMILIES[@]}"; do
				echo "$(prpll_shared_microseconds "$p" "$workers" "$family") us with $workers $family"
			done
		done | sort -n | paste -sd ,)
		peer=${peers%% *}
		our_job prp "$(first_primes "$p" 100)"
		ratios+=("$(calculate %.3f "$peer / $us")")
		echo "PRP from $p: $(calculate "%.1f against %.1f" "3.6e9 / $us / $p, 3.6e9 / $peer / $p") tests an hour," \
			"${ratios[-1]}x ($us us against ${peers//,/, }; $details)"
	done
	print_mean "PRP from 1M to 20M" "${ratios[@]}"
}

race_integer() {
	local peer
	peer=$(prpll_best_rate $RECORD wide -fft $PRPLL_RECORD_NTT)
	our_job prp $RECORD --backend integer
	echo "PRP $RECORD, integer: $us against $peer us, $(calculate %.2fx "$peer / $us") ($details)"
}

time_record() {
	[ -n "$record_us" ] || { our_job prp $RECORD && record_us=$us; }
}

race_bare() {
	local bare
	time_record
	bare=$("${SQUARE_LOOP:?}" $RECORD 10 "$work")
	echo "PRP $RECORD: $record_us against $bare us in a bare loop, $(calculate %+.1f%% "100 * ($record_us / $bare - 1)")"
}

race_ll() {
	time_record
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

# GMP too runs on every core, since a core is slower while its neighbours are busy.
race_cpu() {
	local p peer
	for p in ${CPU_EXPONENTS:-1000003 1257787 6972593}; do
		peer=$(seq "$(nproc)" | xargs -P 0 -I {} "${SQUARE_GMP:?}" "$p" 2 |
			awk '{ sum += $1 } END { printf "%.1f", sum / NR }')
		our_job prp "$p" --device cpu
		echo "PRP $p, CPU: $cpu_us against $peer us of CPU time, $(calculate %.2fx "$peer / $cpu_us") ($us us elapsed, $details)"
	done
}

for row; do
	"race_$row"
done
