#!/bin/bash
# Separate jobs that run as one task.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# Only a card gives lanes to long tests.
pose_as_card() {
	use_two_devices
	use_shim
	echo gpu >fault
	echo "devices = [ $1 ]; backend = \"fp64\"; checkpoint_seconds = 0.1;" >perfectd.conf
}

# queue_tests EXPONENT...: each as a job, and all at once.
queue_tests() {
	printf 'prp %d proof=0\n' "$@" | perfectctl add --file /dev/stdin >/dev/null
}

running_are() { jobs_are "map(select(.state == \"running\" and .fraction > 0) | .id) == $1"; }

# P-1 leaves out the factors that are known when it starts, and it may start before a job ahead of it has ended.
pm1_only_above() {
	jq -c --argjson bound "$1" \
		'if .worktype == "P-1" then del(.status) | .factors = [.factors[]? | select(tonumber > $bound)] else . end'
}

# Exponents repeat and come in any order.
random_jobs_give_the_results_of_lone_ones() {
	local primes kinds=("factor %d bits=24" "factor %d bits=18..26 all" "factor %d bits=22 again" "prp %d" "ll %d"
		"ll %d again" "prp %d iterations=50" "pm1 %d b1=200 b2=3000") job
	mapfile -t primes < <(seq 500 900 | factor | awk 'NF == 2 { print $2 }')
	for _ in {1..24}; do
		job=${kinds[RANDOM % ${#kinds[@]}]}
		for _ in {1..6}; do
			echo "${job/\%d/${primes[RANDOM % ${#primes[@]}]}}"
		done
	done >drawn
	awk '!seen[$0]++' drawn >together
	echo 'backend = "gmp";' >perfectd.conf
	while read -r job; do
		perfectd --config perfectd.conf --state-dir lone run "$job" &>/dev/null
	done <together
	perfectd --config perfectd.conf --state-dir shared run --file together &>/dev/null
	for state in lone shared; do
		perfectd --config perfectd.conf --state-dir $state run --json --file together 2>/dev/null |
			essentials | pm1_only_above $((2 ** 26)) >$state.json
	done
	[ "$(wc -l <shared.json)" -gt 100 ] || fail "too few results"
	diff lone.json shared.json
}

small_tests_share_their_launches() {
	pose_as_card 1
	printf 'll %d\n' 4441 4423 4457 4421 4451 4447 >lines
	launches_of() {
		rm -rf state launches
		SHIM_LAUNCHES=launches perfectd --config perfectd.conf --state-dir state run --json "$@" 2>/dev/null >results
		wc -l <launches
	}

	local one all
	one=$(launches_of ll 4457) all=$(launches_of --file lines)
	[ "$all" -lt $((2 * one)) ] || fail "six tests took $all launches, and one $one"
	assert_eq "4441C 4423P 4457C 4421C 4451C 4447C" "$(jq -r '"\(.exponent)\(.status)"' results | xargs)"
}

members_outlast_a_removal_and_a_kill() {
	pose_as_card 1
	start_daemon
	queue_tests 1200077 1200007 1200061 9000011
	eventually running_are '[1, 2, 3]'
	eventually jobs_are '.[:3] | all(.eta_seconds > 0)'
	perfectctl remove 1
	eventually running_are '[2, 3]'
	eventually compgen -G 'state/residues/M1200061-*-2.residue'
	kill_daemon

	local saved=(state/residues/M1200061-*-2.residue)
	start_daemon
	eventually running_are '[2, 3]'
	eventually test -e "${saved[0]%2.residue}4.residue" # a test that began anew would have another name
	status_is '.since_start.faults == 0'
}

devices_get_a_share_each() {
	pose_as_card "0, 1"
	start_daemon
	eventually status_is '.devices | length == 3'
	perfectctl pause
	perfectctl add factor 1000003 bits=30
	perfectctl add factor 1000033 bits=30
	queue_tests 1200007 1200061 1200077 1200083
	perfectctl add prp 1200109 priority=1
	perfectctl resume
	eventually running_are '[3, 4, 5, 6]'
	status_is '[.devices[].job_id | values] | sort == [4, 6]'
}

an_imported_result_ends_a_member() {
	perfectd --backend gmp --state-dir other run prp 19949 &>/dev/null
	pose_as_card 1
	echo 'limits = { duty_percent = 1; };' >>perfectd.conf
	start_daemon
	queue_tests 19937 19949
	eventually running_are '[1, 2]'
	perfectctl import other
	eventually jobs_are 'sort_by(.id) | .[1].state == "done" and .[0].state != "done"'
}

one_bad_job_does_not_take_the_others_with_it() {
	start_daemon
	local p
	for p in 521 1279; do
		head -c $(((p + 7) / 8)) /dev/zero | tr '\0' '\1' >state/M$p.cert
	done
	printf 'Cert=N/A,1,2,%d,-1,20\n' 521 607 1279 | perfectctl add --file /dev/stdin >/dev/null
	eventually jobs_are 'sort_by(.id) | map(.state) == ["done", "parked", "done"]'
	jobs_are 'map(.reason | strings) | length == 1 and (.[0] | contains("M607.cert"))' >/dev/null
	assert_in "tried one by one" "$(cat daemon.log)"
}

run_cases random_jobs_give_the_results_of_lone_ones small_tests_share_their_launches \
	members_outlast_a_removal_and_a_kill devices_get_a_share_each an_imported_result_ends_a_member \
	one_bad_job_does_not_take_the_others_with_it
