#!/bin/bash
# The daemon, steered by perfectctl and by its config.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

no_worker() { ! pgrep -P "$daemon" perfectd-worker; }
job_texts() { perfectctl --json list | jq -r .job | sort | paste -sd ,; }

the_queue_follows_the_config() {
	echo "checkpoint_seconds = 0.1; queue = [ 127, \"$endless_job\" ];" >perfectd.conf
	start_daemon
	perfectctl add ll 89
	eventually covered_past 0
	assert_exit 1 "delete it there" perfectctl remove 2

	echo 'queue = [ 127, 128 ];' >perfectd.conf
	assert_exit 78 "perfectd.conf:1" perfectctl reload
	assert_in "reload failed" "$(perfectctl status)"
	assert_eq "$endless_job,ll 89,search 127" "$(job_texts)"

	echo 'queue = [ 127, 107 ];' >perfectd.conf
	kill -HUP "$daemon"
	eventually status_is '.state == "idle" and .jobs.done == 3 and .notes == []'
	assert_eq "ll 89,search 107,search 127" "$(job_texts)"

	local kept
	kept=$(covered)
	configure "queue = [ \"$endless_job\" ]; checkpoint_seconds = 0.1;"
	eventually covered_past "$kept"
	assert_eq 1 "$(perfectctl results 140000041 | wc -l)"
	stop_daemon
}

results_are_shown_for_people_and_programs() {
	start_daemon
	assert_eq "the queue is empty" "$(perfectctl list)"
	perfectctl --json add --wait search 2..130 >waited
	assert_eq "$(essentials <waited)" "$(perfectctl --json results | essentials)"
	assert_eq "M11 has the factor 23 below 2^5" "$(perfectctl results --found 8..12)"
	assert_eq '["prime","composite","unknown"]' "$(for p in 127 67 521; do perfectctl --json show $p; done | jq -sc 'map(.verdict)')"
	assert_eq "$(gp -q <<<'print(2^126 * (2^127 - 1))')" "$(perfectctl perfect M127)"
	assert_exit 1 "composite" perfectctl perfect 67
	assert_exit 1 "not been proved" perfectctl perfect 521
	assert_exit 2 "not prime" perfectctl add 521 522
	assert_exit 1 "no job 7" perfectctl remove 7
	assert_eq 2 "$(perfectctl --json status --watch | head -n 2 | jq -s length)"
	if command -v promtool >/dev/null; then perfectctl metrics | promtool check metrics; fi
	assert_in "perfectd_primes_total 12" "$(perfectctl metrics)"
	perfectctl report page.html
	assert_in "33550336" "$(cat page.html)"
}

a_pause_frees_the_device_and_outlasts_a_restart() {
	start_daemon
	perfectctl add "$endless_job"
	eventually status_is '.devices[0].rate > 0 and .devices[0].eta_seconds > 0'
	perfectctl pause
	eventually no_worker
	covered_past 0 || fail "the pause saved nothing"
	kill_daemon
	start_daemon
	status_is '.state == "paused"'
	perfectctl resume
	eventually status_is '.devices[0].state == "running"'
}

an_urgent_job_preempts() {
	start_daemon
	perfectctl add "$endless_job"
	eventually status_is '.devices[0].state == "running"'
	assert_in "no factor" "$(perfectctl add --wait factor 140000053 bits=56 priority=6)"
	covered_past 0 || fail "the preempted job saved nothing"
	eventually status_is '.devices[0].job_id == 1'
}

a_job_that_cannot_start_is_parked_and_the_queue_goes_on() {
	start_daemon
	assert_exit 1 "is parked" perfectctl add --wait Cert=N/A,1,2,10007,-1,1000
	assert_in "is prime" "$(perfectctl add --wait ll 127)"
	jobs_are '.[0].state == "parked" and (.[0].reason | contains("M10007.cert"))'
	{ printf '\3' && head -c 1250 /dev/zero; } >state/M10007.cert
	perfectctl retry 1
	eventually jobs_are 'all(.state == "done")'
}

events_reach_the_command_and_sweeps_stay_out_of_the_log() {
	echo "on_event = [ \"tee\", \"-a\", \"events; \$(not a shell)\" ]; metrics_file = \"metrics\";" >perfectd.conf
	umask 027
	start_daemon
	local found events="events; \$(not a shell)"
	found=$(perfectctl --json add --wait --found factor 1000..9000 bits=20 | jq -s 'map(.factors | length) | add')
	perfectctl add --wait ll 31
	eventually grep -F '"event":"prime"' "$events"
	assert_eq "$found" "$(jq -s 'map(select(.event == "factor")) | length' "$events")"
	assert_eq 0 "$(grep -c 'has the factor' daemon.log)"
	assert_in "perfectd_state" "$(cat metrics)"
	assert_eq 644 "$(stat -c %a metrics)"
	stop_daemon
	rm metrics
	perfectd --config perfectd.conf run ll 31
	[ ! -e metrics ] || fail "a run wrote the daemon's metrics"
}

text_of_users_cannot_steer_the_terminal() {
	start_daemon
	printf '%s\n' '{"exponent":521,"worktype":"LL","status":"P","program":{"name":"x\u001b[2J\u009b\nM11: prime"}}' >results.txt
	perfectctl import results.txt
	assert_in "according to x?[2J?? M11: prime: M521" "$(perfectctl show 521)"
	printf '%s\n' 'queue = [ "\x1b[31mred" ];' >perfectd.conf
	assert_exit 1 "?[31mred" sh -c 'perfectctl reload || exit 1'
	assert_in "?[31mred" "$(perfectctl status)"
}

a_crash_with_a_sound_store_leaves_no_copy_of_it() {
	start_daemon
	perfectctl add --wait ll 521
	ulimit -c 0
	kill -SEGV "$daemon"
	wait "$daemon" || true
	start_daemon
	assert_in "M521: prime" "$(perfectctl show 521)"
	assert_eq state/data.mdb "$(echo state/data.mdb*)"
	eventually grep "the store is rebuilt" daemon.log
}

sigterm_ends_every_phase_cleanly() {
	local job
	use_cache cold
	start_daemon
	perfectctl add "$endless_job"
	eventually status_is '.devices[0].state == "starting"'
	stop_daemon
	echo 'backend = "gmp";' >perfectd.conf
	for job in "prp 86243" "ll 86243" "pm1 86243 b1=100 b2=10M"; do
		rm -r state
		start_daemon
		perfectctl add "$job"
		eventually status_is '.devices[0].rate > 0'
		stop_daemon
		compgen -G 'state/residues/*' || fail "$job saved nothing"
	done
}

clients_are_served_while_settled_exponents_are_passed() {
	start_daemon
	perfectctl add factor 1G..100000G bits=1..20
	perfectctl status
	stop_daemon
}

every_job_of_a_long_file_gives_its_result() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	{ echo "factor 13 k=1 priority=1 again" && echo Cert=1,2,10007,-1,9 && seq -f "factor 140000041 k=1..%g again" 2 131; } >list
	if perfectctl add --wait --file list >results 2>errors; then fail "the parked job went unnoticed"; fi
	assert_eq 131 "$(wc -l <results)"
	assert_in "job 2" "$(cat errors)"
}

a_second_daemon_is_refused() {
	start_daemon
	assert_exit 1 "another perfectd is using it" perfectd --config perfectd.conf --state-dir state --socket other
	assert_exit 1 "another perfectd is listening" perfectd --config perfectd.conf --state-dir other --socket socket
	perfectctl status
}

systemd_is_told_each_state() {
	socat -u UNIX-RECV:notify CREATE:told &
	eventually test -S notify
	NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=1000000 start_daemon
	configure "queue = [ \"$endless_job\" ];"
	eventually grep -E "STATUS=$endless_job: [0-9.]+%, [0-9.]+ GHz-days/day, ETA" told
	stop_daemon
	eventually grep STOPPING=1 told
	assert_eq "READY RELOADING READY STOPPING" "$(grep -oE 'READY|RELOADING|STOPPING' told | xargs)"
	assert_in WATCHDOG=1 "$(cat told)"
}

run_cases the_queue_follows_the_config results_are_shown_for_people_and_programs \
	a_pause_frees_the_device_and_outlasts_a_restart an_urgent_job_preempts \
	a_job_that_cannot_start_is_parked_and_the_queue_goes_on events_reach_the_command_and_sweeps_stay_out_of_the_log \
	clients_are_served_while_settled_exponents_are_passed every_job_of_a_long_file_gives_its_result \
	text_of_users_cannot_steer_the_terminal a_crash_with_a_sound_store_leaves_no_copy_of_it \
	sigterm_ends_every_phase_cleanly a_second_daemon_is_refused systemd_is_told_each_state
