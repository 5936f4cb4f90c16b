#!/bin/bash
# Races "perfectd run" against mfaktc on the same card, and against GMP on the CPU.
#
# Usage: trial.sh PERFECTD ROW...
#   long      one exponent at four depths                  needs MFAKTC
#   integer   the same with --backend integer              needs MFAKTC
#   random    5 exponents from 100M to 1G, at their last   needs MFAKTC
#   short     many exponents, at three depths              needs MFAKTC_420
#   cpu       the CPU device against a GMP powering loop   needs TRIAL_GMP (make bench/trial_gmp)
#   tiny      the whole process, for a job of no work
#
# MFAKTC and MFAKTC_420 name binaries, the second built without MORE_CLASSES, each with its mfaktc.ini beside it.
# RACE_SECONDS (30, a multiple of 5) and PEER_SECONDS (the same) are how long each side runs a long job.
# LONG_JOBS replaces those jobs, as EXPONENT:TOP_BITS with spaces between, and SEED the random seed.
# shellcheck source=peers.sh
. "$(dirname "$0")/peers.sh"

race_seconds=${RACE_SECONDS:-30}
peer_seconds=${PEER_SECONDS:-$race_seconds}

long_jobs=${LONG_JOBS:-140000041:76 140000041:77 140000041:80 332200007:80}
declare -A peer_rates

# our_long_job P LO HI OPTION...: sets rate, which is the mean since the task began, and details.
our_long_job() {
	local p=$1 low=$2 high=$3 log=$work/ours.log pid began cpu
	shift 3
	rm -rf "$work/state"
	echo "checkpoint_seconds = $(calculate %.1f "$race_seconds * 0.6");" >"$work/perfectd.conf"
	: >"$log"
	"$perfectd" --config "$work/perfectd.conf" --state-dir "$work/state" "$@" run factor "$p" "bits=$low..$high" all \
		>/dev/null 2>>"$log" &
	pid=$!
	wait_for $pid has_lines "$log" GHz-days/day 1 || { cat "$log" >&2 && exit 1; }
	began=$EPOCHREALTIME cpu=$(cpu_seconds $pid)
	wait_for $pid has_lines "$log" GHz-days/day $((race_seconds / 5)) || { cat "$log" >&2 && exit 1; }
	details=$(sed -n 's/.*using device [0-9]* (\(.*\))/\1/p' "$log")
	if [ "$race_seconds" -gt 5 ]; then
		details+=", host $(calculate %.1f%% "100 * ($(cpu_seconds $pid) - $cpu) / ($EPOCHREALTIME - $began)")"
	fi
	details+=", $(card_mib) MiB"
	kill $pid
	wait $pid || true
	rate=$(sed -n 's|.* \([0-9][0-9,.]*\) GHz-days/day.*|\1|p' "$log" | tail -n 1 | tr -d ,)
}

race_long() {
	local job p low high
	for job in $long_jobs; do
		p=${job%:*} high=${job#*:} low=$((high - 1))
		[ -n "${peer_rates[$job]:-}" ] || peer_rates[$job]=$(mfaktc_rate "$p" "$low" "$high" "$peer_seconds")
		our_long_job "$p" "$low" "$high" --backend "$1"
		echo "M$p $low..$high, $1: $rate against ${peer_rates[$job]} GHz-days/day," \
			"$(calculate %.2fx "$rate / ${peer_rates[$job]}") ($details)"
	done
}

# The depth to which GIMPS takes an exponent on a GPU.
usual_depth() {
	local from depth=75
	for from in 96830000 120000000 153400000 199500000 253500000 322100000 408400000 516800000 662000000 842000000; do
		[ "$1" -le $from ] || depth=$((depth + 1))
	done
	echo $depth
}

# mfaktc shows its rate after a class, which near 1G takes over half a minute. It has one kernel for all levels from 77
# to 87 bits, so it runs the one at which a class takes about a second.
race_random() {
	local p depth sample peer ratios=()
	for p in $(draw_spread 5 100000000 1000000000); do
		depth=$(usual_depth "$p") sample=$(calculate %.0f "77.3 + log($p / 140e6) / log(2)")
		sample=$((sample < depth ? sample : depth))
		peer=$(mfaktc_rate "$p" $((sample - 1)) $sample "$peer_seconds")
		our_long_job "$p" $((depth - 1)) "$depth"
		ratios+=("$(calculate %.3f "$rate / $peer")")
		echo "M$p $((depth - 1))..$depth: $rate against $peer GHz-days/day at $sample bits, ${ratios[-1]}x ($details)"
	done
	print_mean "Trial factoring from 100M to 1G" "${ratios[@]}"
}

# short_job FIRST LAST LO HI SAMPLE: our whole process, against mfaktc on a sample.
short_job() {
	local first=$1 last=$2 low=$3 high=$4 peer ours count
	peer=$(mfaktc_seconds_each "$first" "$low" "$high" "$5")
	rm -rf "$work/state"
	ours=$(seconds_of "$perfectd" --state-dir "$work/state" run factor "$first..$last" "bits=$low..$high")
	count=$(wc -l <"$work/out")
	echo "$count exponents from $first, $low..$high: $(calculate %.3g "$ours / $count") against" \
		"$(calculate %.3g "$peer") s each, $(calculate %.2fx "$peer / ($ours / $count)") ($ours s in all)"
}

race_short() {
	short_job 3321928000 3321930221 70 71 5
	short_job 140000000 140018597 1 64 10
	short_job 140000000 158826337 1 52 50
}

# Both sides by CPU time, which a busy machine does not distort. These k lie in 76..77; a first run builds the kernels.
race_cpu() {
	local p=140000041 k=300000000000000 count=20000000000 TIMEFORMAT='%U + %S' baseline seconds
	baseline=$("${TRIAL_GMP:?}" $p $k "$peer_seconds")
	rm -rf "$work/state"
	"$perfectd" --state-dir "$work/state" --device cpu run factor $p "k=$((k - 1000))..$((k - 1))" >/dev/null
	seconds=$({ time "$perfectd" --state-dir "$work/state" --device cpu run factor $p "k=$k..$((k + count - 1))" \
		&>/dev/null; } 2>&1)
	echo "M$p 76..77, CPU: $(calculate %.0f "$count / ($seconds) / 1e6") against $(calculate %.1f "$baseline / 1e6")" \
		"million k for each second of CPU time, $(calculate %.1fx "$count / ($seconds) / $baseline")"
}

time_tiny() {
	local _
	for _ in {1..11}; do
		rm -rf "$work/state"
		seconds_of "$perfectd" --state-dir "$work/state" run factor 11
		echo
	done | sort -n | awk 'NR == 6 { print "factor 11: " 1000 * $1 " ms, the median of 11" }'
}

for row; do
	case $row in
	long) race_long auto ;;
	integer) race_long integer ;;
	random) race_random ;;
	short) race_short ;;
	cpu) race_cpu ;;
	tiny) time_tiny ;;
	*) echo "trial.sh: no row named $row" >&2 && exit 2 ;;
	esac
done
