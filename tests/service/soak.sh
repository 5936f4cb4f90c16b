#!/bin/bash
# SOAK_MINUTES (20) of mixed jobs under kills, reloads, pauses and a disk that fills, against an undisturbed run.
[ -n "${SOAK_HAS_MOUNTS:-}" ] || SOAK_HAS_MOUNTS=1 exec unshare --map-root-user --mount "$0"
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

disk=$(mktemp -d)
trap 'umount -l "$disk"; rmdir "$disk"' EXIT

next_prime() { gp -q <<<"print(nextprime($1))"; }

jobs_of_round() {
	local first=$((140000000 + $1 * 10000))
	echo "factor $first..$((first + 4000)) bits=1..48"
	echo "factor $(next_prime $((first + 5000))) bits=1..59 all"
	echo "prp $(next_prime $((20000 + $1 * 100))) proof=$((3 * ($1 % 2)))"
	echo "ll $(next_prime $((20050 + $1 * 100))) priority=$((4 + $1 % 3))"
	echo "pm1 $(next_prime $((9000 + $1 * 100))) b1=20000"
	echo "ll $((100 + $1 * 20))..$((119 + $1 * 20))"
}

settings() {
	echo "checkpoint_seconds = 0.$((1 + RANDOM % 4)); devices = [ $1 ];"
	echo "limits = { streams = $((1 + RANDOM % 2)); kernel_ms = 20; duty_percent = $((10 + RANDOM % 40)); };"
}

kill_and_restart() { kill_daemon && start_daemon; }
kill_a_worker() { pkill -KILL -n -P "$daemon" perfectd-worker || true; }
pause_a_moment() { perfectctl pause && sleep 1 && perfectctl resume; }

reload() {
	local devices=(1 "0, 1")
	settings "${devices[RANDOM % 2]}" >drawn.conf
	configure "$(cat drawn.conf)"
}

fill_the_disk() {
	cat /dev/zero >state/ballast 2>/dev/null || true
	sleep $((1 + RANDOM % 4))
	rm state/ballast
}

# disturb_until SECONDS DISTURBANCE...
disturb_until() {
	local kinds=("${@:2}") kind
	while [ $SECONDS -lt "$1" ]; do
		if status_is '.jobs.pending < 3' >/dev/null; then
			round=$((round + 1))
			jobs_of_round "$round" | tee -a all-jobs | perfectctl add --file - >/dev/null
		fi
		kind=${kinds[RANDOM % ${#kinds[@]}]}
		"$kind" >/dev/null
		echo "$kind" >>disturbances
		sleep "$((1 + RANDOM % 4)).$((RANDOM % 10))"
	done
}

ends_as_an_undisturbed_run_with_flat_memory() {
	local third=$((${SOAK_MINUTES:-20} * 20)) round=0 calm=(kill_a_worker reload pause_a_moment fill_the_disk) heap
	use_two_devices
	mount -t tmpfs -o size=24m tmpfs "$disk"
	ln -s "$disk" state
	settings "0, 1" >perfectd.conf
	start_daemon
	SECONDS=0
	disturb_until $((third * 3 / 2)) kill_and_restart kill_and_restart "${calm[@]}"
	disturb_until $((third * 2)) "${calm[@]}"
	heap=$(heap_kib "$daemon")
	disturb_until $((third * 3)) "${calm[@]}"
	eventually status_is '.jobs.pending == 0'
	echo "$round rounds of jobs; the heap went from $heap to $(heap_kib "$daemon") KiB; $(grep -c 'checkpoint stands' daemon.log) stalls"
	sort disturbances | uniq -c
	[ "$(heap_kib "$daemon")" -le $((heap + 1024)) ] || fail "memory grows"
	status_is '.jobs.parked == 0'

	# While paused, the daemon can answer only from its store. A full disk may cost a proof, but never its verdict.
	echo "proofs: $(perfectctl --json results | grep -c '"proof"') of $(grep -c proof=3 all-jobs)"
	sed -i 's/proof=3/proof=0/' all-jobs
	perfectctl pause
	timeout 60 perfectctl --json add --wait --file all-jobs | essentials >disturbed ||
		fail "work was lost: $(perfectctl list | grep pending)"
	assert_eq "$round" "$(find state/residues/ -type f | wc -l)" # P-1 keeps one, to be extended
	stop_daemon
	perfectd run --json --device 1 --file all-jobs 2>/dev/null | essentials >undisturbed
	diff undisturbed disturbed
	echo "all $(wc -l <disturbed) results agree"
}

run_cases ends_as_an_undisturbed_run_with_flat_memory
