# shellcheck shell=bash disable=SC2154
# Measures, checks and prints the rows of survey.sh.

ROW_FORMAT='%-13s %-7s %-5s %-5s %-11s %8s %5s %5s %8s %8s %7s  %s\n'
TIMED_OUT=124

row_seconds=${ROW_SECONDS:-15} rows=0 failures=0
declare -A warm_seconds peer_seconds digests

start_meter() {
	mkfifo "$work/silence"
	exec {silence}<>"$work/silence"
	: >"$work/card"
	if [ "$device" = gpu ] && idle_mib=$(nvidia-smi -i 0 --query-gpu=memory.used --format=csv,noheader,nounits); then
		stdbuf -oL nvidia-smi -i 0 --query-gpu=memory.used --format=csv,noheader,nounits -lms 100 >>"$work/card" &
	fi
	# shellcheck disable=SC2059
	printf "$ROW_FORMAT" kind through size cache 'ran on' seconds host card peer baseline ceiling check
}

# Sets family to a process and its descendants, without starting any.
list_family() {
	local i children
	family=("$1")
	for ((i = 0; i < ${#family[@]}; i++)); do
		children=()
		read -ra children <"/proc/${family[i]}/task/${family[i]}/children" || true
		family+=("${children[@]}")
	done 2>/dev/null
}

# watch_memory ROOT PID: while PID lives, prints each new peak of ROOT's family, in KiB.
watch_memory() {
	local pause=1 peak=0 member sum text
	while true; do
		list_family "$1"
		sum=0
		for member in "${family[@]}"; do
			text=
			read -rd '' text 2>/dev/null <"/proc/$member/status" || true
			[[ $text == *timeout* || ! $text =~ Vm(HWM|RSS):[[:space:]]*([0-9]+) ]] || sum=$((sum + BASH_REMATCH[2]))
		done
		[ $sum -le $peak ] || echo $((peak = sum))
		kill -0 "$2" 2>/dev/null || break
		printf -v text 0.%03d $((pause < 50 ? pause++ : pause))
		read -rt "$text" -u "$silence" || true
	done
}

forget_peaks() {
	local member
	list_family "$1"
	for member in "${family[@]}"; do
		echo 5 2>/dev/null >"/proc/$member/clear_refs" || true
	done
}

cached_kernels() {
	du -s --inodes "$XDG_CACHE_HOME"/perfectd/*/ 2>/dev/null || true
}

# measure DAEMON COMMAND...: DAEMON is the process that does the work, or empty for the command itself. Sets status,
# seconds, cache, host_mib and card_peak, and leaves the output in $work/out and $work/err.
measure() {
	local root=$1 kernels began pid watcher
	kernels=$(cached_kernels)
	[ -z "$root" ] || forget_peaks "$root"
	rm -f "$work/out"
	: >"$work/card"
	began=$EPOCHREALTIME status=0
	timeout -k 3 "$row_seconds" "${@:2}" >"$work/out" 2>"$work/err" &
	pid=$!
	watch_memory "${root:-$pid}" $pid >"$work/host" &
	watcher=$!
	wait $pid || status=$?
	seconds=$(calculate %.3f "$EPOCHREALTIME - $began")
	wait $watcher
	host_mib=$(awk '{ mib = int($1 / 1024) } END { print NR ? mib : "-" }' "$work/host")
	card_peak=$(awk -v idle="${idle_mib:-0}" '$1 - idle > most { most = $1 - idle } END { print NR ? most + 0 : "-" }' "$work/card")
	cache=warm
	[ "$kernels" = "$(cached_kernels)" ] || cache=cold
}

# ratio FORMAT OTHER_SECONDS: over ours.
ratio() {
	if [ -n "$2" ] && [ "$status" -eq 0 ]; then calculate "$1" "$2 / $seconds"; else echo -; fi
}

# Prints the seconds of the job's peer, or nothing if it has none or fails.
time_peer() {
	local pid
	[ ${#peer[@]} -gt 0 ] || return 0
	set -m # a process group, so that a peer that hangs can be stopped
	"${peer[@]}" >"$work/peer.seconds" &
	pid=$!
	set +m
	timeout $((4 * row_seconds)) tail --pid=$pid -s 0.02 -f /dev/null || kill -KILL -- -$pid
	cat "$work/peer.seconds"
}

digest() {
	if [ ${#format[@]} -eq 0 ]; then
		cksum <"$work/out"
	else
		{ grep -oE "\"($compared)\":(\[[^]]*|[^,]*)" "$work/out" || true; } | sort -u | cksum
	fi
}

# Sets check if the command failed.
check_status() {
	check=
	[ "$status" -eq 0 ] || check="FAILED with $status: $(tail -n 1 "$work/err")"
	[ "$status" -ne $TIMED_OUT ] || check="FAILED: timed out"
}

check_results() {
	local lines sum
	check_status
	[ -z "$check" ] || return 0
	lines=$(wc -l <"$work/out") sum=$(digest)
	if [ "$lines" -lt "$least" ]; then
		check="FAILED: $lines lines, of $least or more"
	elif [ "${digests[$kind $size]:=$sum}" != "$sum" ]; then
		check="FAILED: the results differ"
	else
		check="ok, $lines lines"
	fi
}

# print_row KIND INTERFACE WHERE PEER BASELINE CEILING NOTE: the three in seconds, or empty.
print_row() {
	rows=$((rows + 1))
	[[ $check == ok* ]] || failures=$((failures + 1))
	# shellcheck disable=SC2059
	printf "$ROW_FORMAT" "$1" "$2" "$size" "$cache" "$3" "$seconds" "$host_mib" "$card_peak" "$(ratio %.2fx "$4")" \
		"$(ratio %.2fx "$5")" "$(ratio %.0f%% "${6:+100 * $6}")" "$check$7"
}

# scaled_usual NAME SCALE: the baseline of a large row.
scaled_usual() {
	[ "$size" != large ] || [ -z "${warm_seconds[$1 usual]:-}" ] || echo "$2 * ${warm_seconds[$1 usual]}"
}

# print_job_row INTERFACE: where is the device that the job was given.
print_job_row() {
	local key="$kind $size" backends baseline note=
	check_results
	backends=$({ grep -m 1000 -o '"backend":"[a-z0-9]*' "$work/out" || true; } | cut -d '"' -f 4 | sort -u | paste -sd +)
	[ -z "$on_host" ] && [ "$backends" != gmp ] || where=host
	if [ -z "${peer_seconds[$key]+timed}" ]; then
		note=": $(head -n 1 "$work/job" | cut -c 1-70)"
		peer_seconds[$key]=$(time_peer)
	fi
	baseline=${warm_seconds[$key]:-}
	if [ "$1" = run ]; then
		baseline=$(scaled_usual "$kind" "$scale")
		[ "$status" -ne 0 ] || warm_seconds[$key]=$seconds
	fi
	print_row "$kind" "$1" "$where${backends:+ $backends}" "${peer_seconds[$key]}" "$baseline" "$("${ceiling[@]}")" "$note"
}

# print_command_row COMMAND OUTPUT_FILE
print_command_row() {
	check_status
	[ -n "$check" ] || [ -s "$2" ] || [ "$1" = retry ] || check="FAILED: no output"
	check=${check:-ok}
	warm_seconds[$1 $size]=$seconds
	print_row "$1" ctl host "" "$(scaled_usual "$1" 10)" "" ""
}
