#!/bin/bash
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# tiny_jobs FIRST COUNT: on the device. Every third is a range, which keeps the tasks small. Prints the heaps of daemon
# and worker.
tiny_jobs() {
	local batch
	for ((batch = $1; batch < $1 + $2; batch += 500)); do
		gp -q <<<"for(i = $batch, $batch + 499, p = nextprime(10^8 + 1000 * i); \
			print(\"factor \", p, \"..\", p + !(i % 3), \" k=1..5000\"))" |
			perfectctl add --wait --file - >>results
	done
	echo "$(heap_kib "$daemon") $(heap_kib "$(pgrep -nP "$daemon" perfectd-worker)")"
}

ten_thousand_tiny_jobs_leave_memory_flat() {
	local before after i
	echo 'devices = [ 0 ];' >perfectd.conf
	start_daemon
	read -ra before < <(tiny_jobs 0 2000)
	read -ra after < <(tiny_jobs 2000 10000)
	assert_eq 12000 "$(wc -l <results)"
	echo "heaps of daemon and worker, in KiB: ${before[*]}, then ${after[*]}"
	for i in 0 1; do
		[ "${after[i]}" -le $((before[i] + 512)) ] || fail "memory grows"
	done
}

run_cases ten_thousand_tiny_jobs_leave_memory_flat
