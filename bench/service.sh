#!/bin/bash
# Times the service itself, and exits with 1 if a figure misses its target.
#
# Usage: service.sh PERFECTD ROW...
#   store     10 million exponents: start-up, status and show during a sweep, disk, heap, clients, the report
#   limits    busy time and rate under duty_percent, and how soon a pause frees the device
#   stop      SIGTERM at moments spread over each kind of job, with a cold kernel cache
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

PATH=${perfectd%/*}:$PATH
cd "$work"
export PERFECTD_SOCKET=$work/socket LC_ALL=C
long_job="factor 140000041 bits=79..80"
missed=0

# figure NAME VALUE UNIT [LIMIT]
figure() {
	local verdict=""
	[ -z "${4:-}" ] || verdict="(target: under $4)"
	if [ -n "${4:-}" ] && awk "BEGIN { exit !($2 >= $4) }"; then verdict+=" MISSED" missed=1; fi
	printf '%-46s %10.1f %-6s %s\n' "$1" "$2" "$3" "$verdict"
}

# Sets ms to how long the command takes.
timed() {
	local began=${EPOCHREALTIME/./}
	"$@" >/dev/null
	ms=$(((${EPOCHREALTIME/./} - began) / 1000))
}

status_has() { perfectctl --json status 2>/dev/null | grep -qE "$1"; }
until_true() { until "$@"; do sleep 0.005; done; }
has_no_worker() { ! pgrep -P "$daemon" >/dev/null; }
heap_mb() { awk '/^RssAnon/ { print $2 / 1000 }' "/proc/$daemon/status"; }

# start SETTINGS
start() {
	echo "$1" >perfectd.conf
	perfectd --config perfectd.conf --state-dir state --socket socket 2>>log &
	daemon=$!
	until_true status_has version
}

stop() {
	kill -TERM "$daemon"
	wait "$daemon"
}

latencies() {
	for _ in {1..200}; do
		timed perfectctl "$@"
		echo "$ms"
		sleep 0.02
	done | sort -n >samples
	figure "$1 during a sweep, median" "$(sed -n 100p samples)" ms 50
	figure "$1 during a sweep, slowest of 200" "$(tail -n 1 samples)" ms 50
}

many_clients() {
	seq 200 | xargs -P 200 -I{} perfectctl show 140000041
}

row_store() {
	start ""
	timed perfectctl add --wait --found factor 140000000..333000000 k=1..16 # 10,021,000 primes
	figure "filling the store" "$((ms / 1000))" s
	figure "disk for each exponent" "$(($(stat -c %s state/data.mdb) / 10021000))" bytes 100
	stop
	timed start ""
	figure "start-up" "$ms" ms 1000
	perfectctl add factor 140000000..333000000 k=1..64 >/dev/null
	until_true status_has '"rate":'
	latencies status
	latencies show 140000041
	figure "heap of the daemon" "$(heap_mb)" MB 50
	timed many_clients
	figure "200 clients at once" "$ms" ms
	timed perfectctl add search 2..10G
	figure "adding search 2..10G" "$ms" ms 100
	perfectctl pause >/dev/null
	timed perfectctl report page.html
	figure "report" "$ms" ms
	timed perfectctl backup copy
	figure "backup" "$ms" ms
	rm -r copy
	perfectctl backup copy >/dev/null &
	while kill -0 $! 2>/dev/null; do timed perfectctl status && echo "$ms"; done | sort -n >samples
	figure "status during a backup, slowest" "$(tail -n 1 samples)" ms 50
	rm -r copy
	stop
}

# Sets rate, and busy: the CPU seconds of a CPU device. On a card the rate has to stand for its busy time.
rate_with() {
	start "limits = { duty_percent = $1; }; queue = [ \"$long_job\" ];"
	until_true status_has '"rate":'
	busy=$(cpu_seconds "$daemon")
	sleep "${MEASURE_SECONDS:-10}"
	busy=$(calculate %f "$(cpu_seconds "$daemon") - $busy")
	rate=$(perfectctl --json status | grep -oE '"rate":[0-9.]+' | head -n 1 | cut -d : -f 2)
	status_has '"kind":"cpu"' || busy=$rate
}

pause_and_wait() {
	perfectctl pause
	until_true has_no_worker
}

row_limits() {
	local full_rate full_busy duty
	rate_with 100
	full_rate=$rate full_busy=$busy
	timed pause_and_wait
	figure "from a pause to a free device" "$ms" ms 1000
	perfectctl resume >/dev/null
	stop
	for duty in 25 70; do
		rate_with "$duty"
		stop
		figure "duty_percent = $duty: rate" "$(calculate %f "100 * $rate / $full_rate")" %
		figure "duty_percent = $duty: busy time is off by" "$(calculate %f "sqrt((100 * $busy / $full_busy - $duty)^2)")" points 5
	done
}

row_stop() {
	local job delay worst
	for job in "$long_job" "prp 136279841" "ll 136279841" "pm1 6972593 b1=2000 b2=100000" "search 2..50000"; do
		worst=0
		for delay in 0.1 1 4; do
			rm -rf state cache
			XDG_CACHE_HOME=$work/cache start "queue = [ \"$job\" ];"
			sleep "$delay"
			timed stop
			worst=$((ms > worst ? ms : worst))
		done
		figure "SIGTERM in $job" "$worst" ms 3000
	done
}

perfectd devices | grep -F '(used)'
for row; do
	rm -rf state
	"row_$row"
done
[ $missed -eq 0 ]
