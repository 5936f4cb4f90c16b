#!/bin/bash
# Kills, a full disk and damage: nothing is lost, and nothing is claimed twice.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# Every k that the store holds as covered, summed over the exponents.
coverage() {
	perfectctl --json results | jq -s 'map(if .klo then (.khi | tonumber) - (.klo | tonumber) + 1
		else (pow(2; .bithi) - pow(2; .bitlo)) / 2 / .exponent end) | add // 0 | round'
}

# The job is sized to outlast the kills; half of them wait for a checkpoint, and half come at any moment.
survives_kills() {
	local kills=$1 job=$2 before=0 now
	echo "backend = \"$3\"; checkpoint_seconds = 0.02; limits = { kernel_ms = 5; };" >perfectd.conf
	perfectd run --json --config perfectd.conf --state-dir undisturbed "$job" 2>/dev/null | essentials >expected
	start_daemon
	perfectctl add "$job"
	for ((i = 0; i < kills; i++)); do
		if ((i % 2)); then eventually status_is '.state == "idle" or any(.devices[]; .state == "running")'; fi
		sleep "0.0$((RANDOM % 10))"
		before=$(coverage)
		kill_daemon
		start_daemon
		now=$(coverage)
		[ "$now" -ge $((before - 100)) ] || fail "coverage fell from $before to $now"
	done
	[ "$before" -gt 0 ] || fail "no kill met any progress"
	assert_eq "$(cat expected)" "$(perfectctl --json add --wait "$job" | essentials)"
	assert_eq "$(cat expected)" "$(perfectctl --json results | essentials)"
}

a_hundred_kills_on_the_host() { survives_kills 100 "factor 140000000..140000400 bits=1..53 all" gmp; }
a_few_kills_on_the_device() { survives_kills 6 "factor 140000000..140000400 bits=1..55 all" integer; }
a_hundred_kills_on_the_device() { survives_kills 100 "factor 140000000..140000400 bits=1..60 all" fp64; }

a_full_disk_stalls_the_work_until_there_is_room() {
	echo 'backend = "gmp"; checkpoint_seconds = 0.05;' >perfectd.conf
	start_daemon
	perfectctl add "$endless_job"
	eventually covered_past 0
	prlimit --pid "$daemon" --fsize=8192:
	eventually status_is '.state == "stalled" and (.notes[0] | contains("cannot write to the store"))'
	local kept
	kept=$(covered)
	assert_exit 1 "cannot write to the store" perfectctl add 127
	jobs_are 'length == 1'
	prlimit --pid "$daemon" --fsize=unlimited:
	eventually covered_past "$kept"
	status_is '.notes == [] and .jobs.parked == 0'
	assert_eq 1 "$(perfectctl results 140000041 | wc -l)"
}

a_damaged_record_is_named_and_redone() {
	echo 'backend = "gmp"; queue = [ "ll 10007", "ll 9941" ];' >perfectd.conf
	start_daemon
	eventually status_is '.jobs.done == 2'
	stop_daemon
	sed -i 's/2CC5456D685892E3/2CC5456D685892E7/g' state/data.mdb
	start_daemon
	eventually grep "1 are set aside" daemon.log
	eventually status_is '.jobs.done == 2'
	assert_eq "M10007 is composite: Lucas-Lehmer residue 2CC5456D685892E3" "$(perfectctl results 10007)"
	status_is '.since_start.primes == 0'
}

a_cut_store_is_refused_until_it_is_salvaged() {
	perfectd run --state-dir state factor 2..20000 k=1..10 >/dev/null
	assert_exit 0 "sound" perfectd check-store --state-dir state
	truncate -s 12288 state/data.mdb
	assert_exit 1 "check-store" perfectd run --state-dir state 11
	assert_exit 0 "rebuilt" perfectd check-store --state-dir state
	assert_exit 0 "23" perfectd run --state-dir state 11
	rm state/data.mdb
	assert_exit 1 "missing or empty" perfectd run --state-dir state 11
}

a_backup_resumes_a_test_in_mid_run() {
	echo 'backend = "gmp"; checkpoint_seconds = 0.05;' >perfectd.conf
	start_daemon
	perfectctl add prp 110527 proof=0
	eventually compgen -G 'state/residues/*'
	eventually jobs_are '.[0].fraction > 0.05'
	perfectctl backup copy
	assert_exit 1 "new or an empty" perfectctl backup copy
	kill_daemon
	rm -r state
	mv copy state
	start_daemon
	eventually jobs_are '.[0].state == "running"'
	jobs_are '.[0].fraction > 0.02'
	eventually status_is '.devices[0].rate > 0'
	status_is '.since_start.faults == 0'
}

a_backup_during_a_sweep_is_sound() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	perfectctl add --wait --found factor 140000000..142000000 k=1..8 >found
	perfectctl add factor 140000000..4000000000 k=1..16
	eventually status_is '.devices[0].rate > 0'
	perfectctl backup copy
	eventually perfectctl backup second
	stop_daemon
	[ ! -e state/data.mdb.snapshot ] || fail "the snapshot stayed"
	perfectd check-store --state-dir copy
	perfectd run --state-dir copy --backend gmp --found factor 140000000..142000000 k=1..8 2>log | cmp - found
	assert_eq 0 "$(grep -c using log)"
}

a_removed_test_frees_its_files_while_others_run() {
	echo 'devices = "cpu"; checkpoint_seconds = 0.05;' >perfectd.conf
	start_daemon
	perfectctl add prp 110527 proof=3 again
	eventually compgen -G 'state/residues/M110527-*.points'
	perfectctl add "$endless_job" priority=9
	eventually status_is '.devices[0].job_id == 2 and .devices[0].rate > 0'
	perfectctl remove 1
	eventually bash -c '! compgen -G "state/residues/*"'
	status_is '.devices[0].job_id == 2'
}

a_deleted_second_test_keeps_its_progress() {
	local settings='backend = "gmp"; checkpoint_seconds = 0.05;' queue='queue = [ "prp 216091 proof=0 again" ];'
	echo "$settings $queue" >perfectd.conf
	start_daemon
	eventually jobs_are '.[0].fraction > 0.03'
	configure "$settings limits = { kernel_ms = 7; };"
	perfectctl retry
	assert_exit 1 "put it back" perfectctl retry 1
	jobs_are 'length == 1 and .[0].state == "parked"'
	stop_daemon
	start_daemon
	jobs_are 'length == 1 and .[0].state == "parked"'
	compgen -G 'state/residues/M216091-*'
	configure "$settings $queue"
	eventually jobs_are '.[0].state == "running"'
	jobs_are 'length == 1 and .[0].id == 1 and .[0].fraction > 0.02'
	configure "$settings"
	perfectctl remove 1
	eventually bash -c '! compgen -G "state/residues/*"'
}

a_lost_job_counter_lets_no_old_result_answer_a_new_job() {
	perfectd run --state-dir state pm1 20011 b1=10 >/dev/null
	sed -i 's/{"value":2}/{"value":3}/g' state/data.mdb
	perfectd run --state-dir state pm1 20011 b1=500 b2=5000 >out 2>log
	grep "1 are set aside" log
	assert_in "B1 = 500" "$(cat out)"
}

a_job_whose_origin_is_lost_returns_to_its_work_file() {
	mkdir work
	echo 'backend = "gmp"; checkpoint_seconds = 0.05; work_dirs = [ "work" ];' >perfectd.conf
	echo DoubleCheck=N/A,216091,70,1 >work/worktodo.txt
	start_daemon
	eventually jobs_are '.[0].fraction > 0.03'
	stop_daemon
	sed -i 's/"origin":"work file"/"origin":"work pile"/g' state/data.mdb
	start_daemon
	eventually grep "1 are set aside" daemon.log
	eventually jobs_are 'any(.origin == "work file")'
	jobs_are 'length == 1 and .[0].id == 1'
}

run_cases a_hundred_kills_on_the_host a_few_kills_on_the_device a_full_disk_stalls_the_work_until_there_is_room \
	a_damaged_record_is_named_and_redone a_cut_store_is_refused_until_it_is_salvaged a_backup_resumes_a_test_in_mid_run \
	a_backup_during_a_sweep_is_sound a_removed_test_frees_its_files_while_others_run \
	a_deleted_second_test_keeps_its_progress a_lost_job_counter_lets_no_old_result_answer_a_new_job \
	a_job_whose_origin_is_lost_returns_to_its_work_file
