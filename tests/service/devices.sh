#!/bin/bash
# Several devices, and devices that fail.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# The range of k round the factor 60136908979114760311 of M601983997.
edge_job="factor 601983997 k=49900000000..50000000000"

one_job_splits_across_devices_that_come_and_go() {
	use_two_devices
	echo 'devices = [ 1 ]; checkpoint_seconds = 0.1;' >perfectd.conf
	start_daemon
	perfectctl add "$endless_job"
	eventually covered_past 0
	configure 'devices = [ 0, 1 ]; checkpoint_seconds = 0.1;'
	eventually status_is '[.devices[] | select(.state == "running" and .job_id == 1)] | length == 2'
	configure 'devices = [ 0 ]; checkpoint_seconds = 0.1;'
	eventually status_is '[.devices[].index] == [0, null] and .devices[0].state == "running"'
	status_is '.since_start.faults == 0'
}

two_devices_give_the_results_of_one() {
	local job="factor 140000000..140002000 bits=52"
	perfectd run --json --state-dir alone "$job" 2>/dev/null | essentials >expected
	use_two_devices
	echo 'devices = [ 0, 1 ];' >perfectd.conf
	start_daemon
	perfectctl add "$job priority=4"
	assert_eq "$(cat expected)" "$(perfectctl --json add --wait "$job" | essentials)"
	status_is ".since_start.factors == $(jq -s 'map(.factors | length) | add' expected)"
}

a_failed_launch_claims_nothing() {
	use_shim
	echo 'checkpoint_seconds = 1000;' >perfectd.conf
	start_daemon
	perfectctl add "$endless_job"
	eventually status_is '.devices[0].rate > 0'
	echo fail >fault
	eventually jobs_are '.[0].state == "parked" and (.[0].reason | contains("OpenCL error -5"))'
	assert_eq 0 "$(covered)"
	rm fault
	perfectctl retry
	eventually status_is '.devices[0].state == "running" and .devices[0].errors == 5'
}

a_hung_worker_is_replaced() {
	use_shim
	echo 'checkpoint_seconds = 0.1;' >perfectd.conf
	start_daemon
	perfectctl add "$endless_job"
	eventually covered_past 0
	echo hang >fault
	configure 'checkpoint_seconds = 0.1; stall_seconds = 1;'
	eventually status_is '.devices[0].last_error | contains("hangs")'
	rm fault
	configure 'checkpoint_seconds = 0.1;'
	perfectctl retry
	eventually covered_past "$(covered)"
	echo hang >fault
	stop_daemon
}

a_failing_device_is_set_aside_and_its_work_moves() {
	use_two_devices
	use_shim
	echo "fail basic" >fault
	echo 'devices = [ 0, 1 ];' >perfectd.conf
	start_daemon
	perfectctl add "$endless_job priority=1"
	eventually status_is '.devices[0].state == "set aside" and .devices[1].state == "running"'
	assert_in 60136908979114760311 "$(perfectctl add --wait "$edge_job")"
	status_is '.jobs.parked == 0'
}

a_device_that_does_not_open_parks_no_job() {
	use_shim
	echo busy >fault
	assert_exit 1 "opening the device" perfectd run "$endless_job"
	start_daemon
	perfectctl add "$endless_job"
	eventually status_is '.devices[0].errors > 5'
	rm fault
	eventually status_is '.devices[0].state == "running"'
}

a_device_that_is_full_for_a_while_parks_no_job() {
	local large="prp 10000019 iterations=10"
	use_shim
	echo full >fault
	assert_exit 1 "memory was full" perfectd --backend fp64 run "$large"
	echo "backend = \"fp64\"; queue = [ \"$large\", \"prp 1279\" ];" >perfectd.conf
	start_daemon
	eventually jobs_are '.[] | select(.id == 2) | .state == "done"'
	eventually status_is '.devices[0].errors > 1 and .jobs.parked == 0'
	rm fault
	eventually jobs_are 'all(.state == "done")'
}

a_device_that_skips_launches_covers_no_divisors() {
	use_shim
	echo 'checkpoint_seconds = 0.1;' >perfectd.conf
	start_daemon
	perfectctl add "divisors 2..10G q=2^50..2^51"
	eventually status_is '.devices[0].rate > 0'
	echo skip walk_lines >fault
	eventually grep "skipped a launch" daemon.log
}

kernels_suit_the_compiler_of_a_device() {
	use_two_devices
	use_shim
	echo capability >fault
	assert_exit 0 '"backend":"fp64"' perfectd run --json --device 0 --backend fp64 prp 1279
	echo old >fault
	assert_exit 0 '"backend":"gmp"' perfectd run --json prp 3000017 iterations=200
}

each_device_passes_its_own_self_test() {
	use_two_devices
	export POCL_DEVICES="pthread pthread" XDG_CACHE_HOME=$PWD/cache
	for device in 0 1; do
		perfectd run --state-dir "state$device" --device $device --backend fp64 prp 5000011 iterations=2
	done
	assert_eq 2 "$(grep -rl square.passed --include='tuning-*' . | wc -l)"
}

the_host_stands_in_for_a_cpu_that_builds_nothing() {
	local job="factor 601983997 k=49940000000..49960000000"
	use_two_devices
	use_shim
	echo no-build >fault
	assert_exit 0 60136908979114760311 perfectd run "$job"
	assert_exit 0 "GMP does the work" perfectd run prp 3000017 iterations=200
	assert_exit 1 "while building kernels" perfectd run --device 0 "$endless_job"
	assert_exit 1 "while building kernels" perfectd run --backend integer "$endless_job"
	start_daemon
	perfectctl add "$endless_job"
	eventually status_is '[.devices[] | [.index, .state]] == [[null, "running"]] and .jobs.parked == 0'
	rm fault
	perfectctl reload
	eventually status_is '.devices[0].kind == "cpu" and .devices[0].rate > 0'
}

a_device_without_fp64_works_in_integers() {
	use_shim
	echo no-fp64 >fault
	assert_exit 0 '"backend":"integer"' perfectd run --json --device 0 factor 140000059 bits=40
	assert_exit 1 "no FP64" perfectd run --backend fp64 factor 140000041 bits=40
}

a_missing_gpu_is_waited_for() {
	use_two_devices
	use_shim
	echo gpu >fault
	start_daemon
	eventually status_is '.devices[0].kind == "gpu"'
	stop_daemon
	rm fault
	start_daemon
	perfectctl add "$endless_job"
	eventually status_is '.state == "waiting" and (.notes[0] | contains("GPUs seen before"))'
	status_is '.devices | length == 1'
	configure 'devices = "cpu";'
	eventually status_is '.state == "running" and .notes == []'
}

a_damaged_kernel_cache_is_rebuilt() {
	use_two_devices
	use_cache cache
	local job=(--device 1 --backend integer factor 140000059 bits=40)
	perfectd run --state-dir first "${job[@]}"
	find cache -type f \( -name '*.so' -o -name '*.json' \) -exec truncate -s 10 {} +
	assert_exit 0 3360001417 perfectd run --state-dir second "${job[@]}"
}

run_cases one_job_splits_across_devices_that_come_and_go two_devices_give_the_results_of_one \
	a_failed_launch_claims_nothing a_hung_worker_is_replaced a_failing_device_is_set_aside_and_its_work_moves \
	a_device_that_does_not_open_parks_no_job a_device_without_fp64_works_in_integers \
	a_device_that_is_full_for_a_while_parks_no_job a_device_that_skips_launches_covers_no_divisors \
	kernels_suit_the_compiler_of_a_device each_device_passes_its_own_self_test \
	the_host_stands_in_for_a_cpu_that_builds_nothing a_missing_gpu_is_waited_for a_damaged_kernel_cache_is_rebuilt
