#!/bin/bash
# A listing that devices share, and that is paused and killed on the way, gives the lines of an undisturbed run.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

both_devices_run() { status_is '[.devices[] | select(.index != null and .state == "running")] | length == 2'; }
is_past() { jobs_are ".[0].fraction > $1"; }

disturb() {
	perfectd run "$1" >expected
	[ -s expected ] || fail "nothing was expected"
	use_two_devices
	echo 'devices = [ 0, 1 ]; checkpoint_seconds = 0.5;' >perfectd.conf
	start_daemon
	perfectctl add "$1"
	eventually both_devices_run
	eventually is_past 0.2
	perfectctl pause
	eventually status_is 'all(.devices[]; .state == "paused")'
	perfectctl resume
	eventually is_past 0.5
	kill_daemon
	start_daemon
	perfectctl output 1 | cmp expected - || fail "the lines differ"
	stop_daemon
}

divisors_on_two_devices() { disturb "divisors 2..10G q=2^42..2^42+1500000000"; }
orders_on_two_devices() { disturb "order 2^50..2^50+100000000"; }

run_cases divisors_on_two_devices orders_on_two_devices
