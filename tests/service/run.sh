#!/bin/bash
# `perfectd run` and the other verbs, as a user types them.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# pari_factors FIRST LAST K_LOW K_HIGH: "p q" for each prime factor, by trying every k.
pari_factors() {
	gp -q -f <<<"forprime(p = $1, $2, for(k = $3, $4, q = 2*k*p + 1; \
		if(Mod(2, q)^p == 1 && isprime(q) && log(q + 2) / log(2) < p, print(p, \" \", q))))"
}

our_factors() {
	perfectd run --json "$@" 2>/dev/null | jq -r '.exponent as $p | .factors[]? | "\($p) \(.)"'
}

every_back_end_finds_what_pari_finds() {
	local first=$((RANDOM * 1000)) low=$((RANDOM % 50 + 1)) backend expected
	expected=$(pari_factors $first $((first + 3000)) $low 3000)
	[ -n "$expected" ] || fail "the oracle found nothing"
	for backend in gmp fp64 integer; do
		assert_eq "$expected" "$(our_factors --state-dir $backend --backend $backend factor $first..$((first + 3000)) k=$low..3000 all)"
		assert_eq $backend "$(perfectd run --json --backend $backend --state-dir one-$backend factor 140000041 bits=1..40 2>/dev/null | jq -r .backend)"
	done
}

search_settles_every_exponent() {
	perfectd run --json search 2..1300 >results 2>/dev/null
	assert_eq "2 3 5 7 13 17 19 31 61 89 107 127 521 607 1279" \
		"$(jq -r 'select(.worktype == "LL" and .status == "P").exponent' results | xargs)"
	assert_eq "$(gp -q <<<'print(primepi(1300))')" \
		"$(jq 'select(.status == "F" or .status == "C" or .worktype == "LL").exponent' results | uniq | wc -l)"
}

a_wider_job_does_only_what_is_missing() {
	use_shim
	export SHIM_LAUNCHES=$PWD/launches
	assert_exit 0 "no factor with k from 50000 to 90000" perfectd run --state-dir s --backend integer factor 140000053 k=50000..90000
	assert_exit 0 "no factor below 2^46" perfectd run --state-dir s --backend integer factor 140000053 bits=46
	rm launches
	assert_exit 0 "no factor from 2^40 to 2^45" perfectd run --state-dir s --backend integer factor 140000053 bits=40..45
	[ ! -e launches ] || fail "stored work was done again"
	assert_exit 0 "no factor" perfectd run --state-dir s --backend integer factor 140000053 bits=40..45 again
	[ -e launches ] || fail "'again' was answered from the store"
}

a_line_names_the_back_end_of_its_own_range() {
	backend_of() { perfectd run --json --state-dir s --backend "$1" factor 140000041 "${@:2}" 2>/dev/null | jq -r .backend; }
	assert_eq "gmp integer gmp" "$({ backend_of gmp bits=40 && backend_of integer bits=44..45 && backend_of fp64 bits=40; } | xargs)"
	assert_eq "fp64 integer" "$({ backend_of fp64 bits=40 again && backend_of gmp bits=44..45; } | xargs)"
}

many_short_jobs_reach_the_device() {
	gp -q <<<'forprime(p = 140000000, 140002000, print("Factor=", p, ",51,52"))' >list
	perfectd run --json --file list 2>/dev/null | jq -se 'any(.backend != "gmp")'
}

an_interrupted_double_check_is_not_repeated() {
	printf 'DoubleCheck=9689\nDoubleCheck=216091\n' >list
	for round in 1 2; do
		perfectd run --json --backend gmp --file list >"out-$round" &
		eventually test -s "out-$round"
		kill $! && wait $!
	done
	cmp out-1 out-2
}

signals_are_obeyed_as_a_shell_expects() {
	mkfifo unread
	exec 3<>unread
	nohup perfectd run --socket socket --backend gmp factor 2..100G bits=1..20 >unread 2>log &
	eventually test -S socket
	kill -HUP $!
	head -n 100000 <&3 >/dev/null
	kill -TERM $!
	wait $! || fail "SIGTERM gave status $?"
}

files_of_others_are_left_alone() {
	mkdir -p s/residues
	touch s/residues/notes.txt s/residues/M11-0-1.residue
	perfectd run --state-dir s 11
	assert_eq notes.txt "$(ls s/residues)"
}

a_file_of_jobs_runs_in_order() {
	printf 'll 13\nFactor=N/A,23,1,10\nll 13\n' >list
	assert_eq "13 23" "$(perfectd run --json --file - <list 2>/dev/null | jq .exponent | xargs)"
	echo 17 >"my #1 = list"
	assert_exit 0 "M17 is prime" perfectd run ll "@my #1 = list" shift=0
	echo "ll 15" >>list
	assert_exit 2 "list, line 4" perfectd run --file list
}

bad_input_gives_the_documented_status() {
	echo 'backend = 5;' >bad.conf
	touch plain
	assert_exit 0 "Usage" perfectd --help
	assert_exit 0 "perfectd 0." perfectd --version
	assert_exit 2 "needs a job" perfectd run
	assert_exit 2 "did you mean 'devices'" perfectd device
	assert_exit 2 "--help" perfectd --nonsense
	assert_exit 2 "unknown back end" perfectd --backend cuda run 11
	assert_exit 2 "cannot open missing" perfectd run @missing
	assert_exit 78 "bad.conf:1: backend" perfectd --check-config --config bad.conf
	assert_exit 78 "cannot open" perfectd --config missing run 11
	assert_exit 1 "state directory plain" perfectd --state-dir plain run 11
	assert_exit 1 "no device '9'" perfectd --device 9 run 11
	assert_exit 1 "cannot write" bash -c 'perfectd run 11 >/dev/full'
	assert_exit 1 "is perfectd running" perfectctl status
	assert_exit 2 "did you mean 'status'" perfectctl stats
}

without_opencl_the_host_works_or_the_cause_is_named() {
	mkdir none
	export OCL_ICD_VENDORS=$PWD/none
	assert_exit 0 "pocl-opencl-icd" perfectd devices
	assert_exit 0 "no factor below 2^53" perfectd run factor 140000053 bits=53
	assert_exit 1 "needs an OpenCL device" perfectd run --backend fp64 factor 140000041 bits=40
}

a_platform_without_devices_is_skipped() {
	use_two_devices
	echo libnothing.so >vendors/0.icd
	assert_eq 2 "$(perfectd devices --json 2>/dev/null | wc -l)"
	assert_eq 0 "$(POCL_DEVICES=none perfectd devices --json 2>/dev/null | wc -l)"
}

an_unwritable_cache_is_no_obstacle() {
	touch plain
	use_cache plain
	assert_exit 0 "(used)" perfectd devices
}

a_terminal_gets_a_bar_and_a_signal_saves() {
	socat -u "EXEC:perfectd run --state-dir state --socket socket $endless_job,pty,stderr" CREATE:screen &
	eventually grep -aE '\[[#.]+\] [0-9.]+%, [0-9.]+ GHz-days/day, ETA' screen
	pkill -TERM -f "^perfectd run --state-dir state --socket socket"
	wait $! || fail "SIGTERM gave status $?"
	assert_in "stopped before the end" "$(cat screen)"
	start_daemon
	covered_past 0 || fail "nothing was saved"
	jobs_are 'length == 0' >/dev/null || fail "the daemon took over the run's job"
}

the_least_ranges_end() {
	assert_eq 2 "$(perfectd --backend gmp run --json ll 0..2 | jq .exponent)"
	assert_eq "" "$(perfectd --backend gmp run --json search 0..1)"
}

a_search_repeats_the_p_minus_1_that_settled_it() {
	local run=(perfectd --backend gmp --state-dir state run --json)
	"${run[@]}" pm1 216127 b1=7 b2=200
	assert_eq '["P-1",["133566487"],200]' "$("${run[@]}" search 216127 again | jq -c '[.worktype, .factors, .b2]')"
}

known_factors_are_reported_in_one_spelling() {
	assert_eq '["240169"]' "$(perfectd run --json 'PRP=1,2,10007,-1,"0240169,240169"' | jq -c '."known-factors"')"
}

a_dry_run_makes_no_store() {
	mkdir state
	perfectd --state-dir state run --dry-run search 10007
	assert_eq "" "$(find state -name 'data.mdb*')"
}

run_cases every_back_end_finds_what_pari_finds search_settles_every_exponent a_wider_job_does_only_what_is_missing \
	a_line_names_the_back_end_of_its_own_range many_short_jobs_reach_the_device \
	an_interrupted_double_check_is_not_repeated signals_are_obeyed_as_a_shell_expects files_of_others_are_left_alone \
	a_file_of_jobs_runs_in_order bad_input_gives_the_documented_status \
	without_opencl_the_host_works_or_the_cause_is_named a_platform_without_devices_is_skipped \
	the_least_ranges_end a_search_repeats_the_p_minus_1_that_settled_it known_factors_are_reported_in_one_spelling \
	a_dry_run_makes_no_store an_unwritable_cache_is_no_obstacle a_terminal_gets_a_bar_and_a_signal_saves
