#!/bin/bash
# Work directories, as AutoPrimeNet and people use them.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

aid=0123456789ABCDEF0123456789ABCDEF
other_aid=FEDCBA9876543210FEDCBA9876543210
proof_md5=6969a2c75f769bed97cf92a8ae81c42c # of M10007, with power 3
long_trial=Factor=N/A,140000041,76,77

serve() {
	mkdir -p work
	echo 'backend = "gmp"; checkpoint_seconds = 0.1; work_dirs = [ "work" ];' >perfectd.conf
	start_daemon
}

has_lines() { [ "$(wc -l <"$2")" -eq "$1" ]; }
is_drained() { [ -e "$1" ] && ! grep -qi '^[a-z0-9]*=' "$1" && jobs_are 'all(.origin != "work file")'; }
has_note() { perfectctl --json status | jq -r '.notes[]' | grep -F "$1"; }
results() { jq -c "$1" "${2:-work/results.json.txt}"; }

half_test() {
	local folder=work/$2
	[ "$1" == prp ] || folder=work/ll-$2
	mkdir -p "$folder/proof"
	(cd "$folder" && "$abs_top_builddir/tests/gimps/half_test" "$@")
}

every_kind_of_line_is_answered() {
	mkdir work
	{ printf '\003' && head -c 1250 /dev/zero; } >work/M10007.cert
	cat >work/worktodo.txt <<-LINES
		Factor=$aid,48205429,50,51
		Factor=N/A,3321928097,40,50
		Pminus1=N/A,1,2,10007,-1,3,3
	LINES
	cat >work/worktodo-0.txt <<-LINES
		DoubleCheck=$aid,10007,40,1
		PRP=N/A,1,2,9941,-1,40,0
		Cert=$other_aid,1,2,10007,-1,1000
	LINES
	serve
	eventually is_drained work/worktodo.txt
	eventually is_drained work/worktodo-0.txt
	assert_eq "[48205429,\"F\",[\"2176310738837111\"],\"$aid\"]" "$(results 'select(.bitlo == 50) | [.exponent, .status, .factors, .aid]')"
	assert_eq '[false,true]' "$(results 'select(.exponent == 3321928097) | [has("aid"), has("checksum")]')"
	assert_eq '["240169"]' "$(results 'select(.worktype == "P-1") | .factors')"
	assert_eq "[\"Cert\",\"$other_aid\",\"0ac6ea32c1baaa95a09045d9f48a07d06fcc7eb04d6ef21794e6a879860c450e\"]
[\"LL\",\"$aid\",\"2CC5456D685892E3\"]
[\"PRP-3\",null,\"0000000000000001\"]" "$(results '[.worktype, .aid, .res64 // ."sha3-hash"]' work/results-0.txt | sort)"
	assert_eq "results-0.txt results.json.txt worktodo-0.txt worktodo.txt" "$(cd work && echo *)"
}

other_lines_stay_byte_for_byte() {
	local before=$'\xef\xbb\xbfMy work\r\n[Worker #1]\r\n# caf\xe9\r\n\r\n' after
	after=$'Factor=N/A,48205431,50,51\r\nECM2=1,2,1277,-1,50000,0,1\r\n'"// $(printf '%10000s' x)"$'\r\n'
	mkdir work
	printf '%s \tfactor = %s , M48205429,50,51 // soon\r\n%sFACTOR=10007,1,30' "$before" "${aid,,}" "$after" >work/worktodo.txt
	chmod 664 work/worktodo.txt
	printf '{"left":"open"}' >work/results.json.txt
	serve
	eventually has_lines 3 work/results.json.txt
	eventually jobs_are 'length == 0'
	assert_eq "$before$after." "$(cat work/worktodo.txt && echo .)"
	assert_eq 664 "$(stat -c %a work/worktodo.txt)"
	assert_eq "\"$aid\"" "$(results 'select(.exponent == 48205429) | .aid')"
	assert_in "48205431 is not prime" "$(has_note "worktodo.txt, line 5")"
	assert_in "'ECM2=' is not a kind of work" "$(has_note "worktodo.txt, line 6")"
	assert_eq 1 "$(grep -c 'is not prime' daemon.log)"
}

the_queue_follows_the_file() {
	serve
	printf '%s' $long_trial >work/worktodo.txt
	eventually jobs_are '.[0].state == "running"'
	assert_exit 1 "delete its line" perfectctl remove 1
	printf '\xef\xbb\xbfFactor=10007,1,30' >work/worktodo.add
	eventually jobs_are 'length == 2'
	assert_eq "$long_trial"$'\nFactor=10007,1,30' "$(cat work/worktodo.txt)"
	[ ! -e work/worktodo.add ] || fail "the drop box is still there"
	eventually grep -Ex 'M140000041 76 77 10000 perfectd-[^ :]+: [0-9]+ 0 0 [0-9]+ [0-9A-F]{8}' work/M140000041.ckp

	printf '%s\n' Factor=10007,1,30 $long_trial >work/worktodo.txt
	eventually has_lines 1 work/results.json.txt
	eventually has_lines 1 work/worktodo.txt
	: >work/worktodo.txt
	eventually jobs_are 'length == 0'
}

a_double_check_survives_edits_of_its_line() {
	serve
	echo "PRPDC=1,2,1257787,-1" >work/worktodo-1.txt
	eventually grep -Ex 'OWL PRP 13 N=1\*2\^1257787-1 k=[1-9][0-9]* block=1000 res64=0{16} err=0 time=[0-9.]+' -r work/1257787
	eventually compgen -G 'state/residues/M1257787-*'
	printf '%s\n' "PRPDC=$aid,1,2,1257787,-1,60,0" bad=1 >work/worktodo-1.txt
	eventually has_note "line 2"
	: >work/worktodo-1.txt
	eventually jobs_are '.[0].state == "parked"'
	echo "PRPDC=$aid,1,2,1257787,-1" >work/worktodo-1.txt
	eventually jobs_are 'map([.id, .state]) == [[1, "running"]]'
}

a_later_line_holds_up_no_stage_of_an_earlier_one() {
	mkdir work
	printf '%s\n' "PRP=$aid,1,2,4253,-1,30,1" PRP=1,2,1257787,-1 >work/worktodo.txt
	serve
	eventually has_lines 2 work/results.json.txt
	assert_eq "[\"P-1\",null] [\"PRP-3\",\"$aid\"]" "$(results '[.worktype, .aid]' | paste -s -d ' ')"
}

each_assignment_gets_one_result() {
	serve
	printf '%s\n' "DoubleCheck=$aid,4423" "DoubleCheck=$aid,4423" "DoubleCheck=$other_aid,4423" >work/worktodo.add
	eventually is_drained work/worktodo.txt
	assert_eq "\"$aid\" \"$other_aid\"" "$(results .aid | paste -s -d ' ')"
	assert_eq 2 "$(perfectctl results 4423 | wc -l)"
}

foreign_locks_are_waited_for_while_work_goes_on() {
	mkdir work
	touch work/results.json.txt.lck
	printf '%s\n' Factor=10007,1,30 $long_trial >work/worktodo.txt
	serve
	eventually jobs_are 'map(.state) == ["running", "done"]'
	touch work/worktodo.txt.lck.new
	eventually ln work/worktodo.txt.lck.new work/worktodo.txt.lck
	kill_daemon
	start_daemon
	eventually has_note "waiting for work/worktodo.txt.lck"
	eventually jobs_are 'map(.state) == ["running", "done"]'
	rm work/worktodo.txt.lck
	eventually has_note "waiting for work/results.json.txt.lck"
	[ ! -e work/results.json.txt ] || fail "the lock was ignored"
	rm work/results.json.txt.lck
	eventually has_lines 1 work/results.json.txt
}

a_directory_has_one_daemon_and_may_come_late() {
	echo 'backend = "gmp"; work_dirs = [ "work", "./work" ];' >perfectd.conf
	start_daemon
	has_note "Create work" >/dev/null
	mkdir work
	eventually has_note "another perfectd holds"
	configure 'backend = "gmp"; work_dirs = "work";'
	echo Factor=10007,1,30 >work/worktodo.txt
	eventually has_lines 1 work/results.json.txt
	status_is '.notes == []' >/dev/null
}

is_delivered() {
	[[ ! -e work/worktodo.add && $(<work/worktodo.txt) == "# kept" ]] && ! compgen -G 'work/*.lck'
}

is_dead_or_delivered() { ! kill -0 "$daemon" || is_delivered; }

# crash_at N: delivers in a copy of the directory, with a crash at the N-th step. Leaves N/survived if there is none.
crash_at() {
	cp -a template "$1"
	cd "$1"
	export PERFECTD_SOCKET=$PWD/socket
	CRASH_AT=$1 LD_PRELOAD=$abs_top_builddir/tests/gimps/crash.so \
		perfectd --config perfectd.conf --state-dir state --socket socket 2>>daemon.log &
	daemon=$!
	eventually is_dead_or_delivered
	kill -TERM "$daemon" 2>/dev/null || true
	! wait "$daemon" 2>/dev/null || touch survived
	start_daemon
	eventually is_delivered
	jobs_are 'length == 0' >/dev/null || fail "a job is left"
	stop_daemon
	assert_eq '"PRP-3" "TF"' "$(results .worktype | sort | paste -s -d ' ')"
	assert_eq "$proof_md5  work/proof/10007-3.proof" "$(md5sum work/proof/*.proof)"
	assert_eq "" "$(ls state/proofs)"
}

no_crash_loses_or_repeats_a_result() {
	local step=0 pids pid
	mkdir -p template/work
	perfectd --backend gmp --state-dir template/state run prp 10007 proof=3 >/dev/null 2>&1
	echo 'backend = "gmp"; work_dirs = [ "work" ];' >template/perfectd.conf
	printf '%s\n' "# kept" "PRP=$aid,1,2,10007,-1" >template/work/worktodo.txt
	echo Factor=10007,1,30 >template/work/worktodo.add
	until [ -e $step/survived ]; do
		pids=()
		for _ in {1..12}; do
			step=$((step + 1))
			(trap 'jobs -p | xargs -r kill -KILL' EXIT && crash_at $step) 2> >(grep -v Killed >&2) &
			pids+=($!)
		done
		for pid in "${pids[@]}"; do wait "$pid" || fail "in a crash up to step $step"; done
	done
	[ ! -e 30/survived ] || fail "there were too few steps to crash at"
}

a_full_disk_leaves_no_half_line() {
	serve
	head -c 2999900 /dev/zero | tr '\0' '\n' >work/results.json.txt
	prlimit --pid "$daemon" --fsize=3000000:
	echo Factor=10007,1,30 >work/worktodo.txt
	eventually has_note "cannot write work/results.json.txt"
	assert_eq "2999900 Factor=10007,1,30" "$(stat -c %s work/results.json.txt) $(cat work/worktodo.txt)"
	kill_daemon
	printf '{"exponent":10007,"work' >>work/results.json.txt # as if the power had failed in the next try
	start_daemon
	eventually is_drained work/worktodo.txt
	assert_eq '"TF"' "$(results .worktype)"
}

a_test_of_prpll_is_taken_over() {
	half_test prp 10007 6000 3
	half_test ll 10007 5000 0
	half_test prp 9941 3000 0
	half_test prp 9941 4000 0
	half_test prp 9941 5000 0
	sed -i '1s/res64=/res64=0 err=0 /' work/9941/9941-000005000.prp
	printf x | dd of=work/9941/9941-000004000.prp bs=1 seek=200 conv=notrunc status=none
	half_test prp 9689 2000 0
	sed -i '1s/res64=./res64=f/' work/9689/*.prp
	half_test prp 11213 8000 3
	rm work/11213/proof/2804
	find work -type f -exec md5sum {} + >before
	printf '%s\n' PRP=1,2,10007,-1 DoubleCheck=10007 PRP=1,2,9941,-1 PRPDC=1,2,9689,-1 PRP=1,2,11213,-1 >work/worktodo-0.txt
	serve
	eventually is_drained work/worktodo-0.txt
	assert_eq "[9689,\"0000000000000001\",null,0,0,null]
[9941,\"0000000000000001\",3000,0,2,null]
[10007,\"2CC5456D685892E3\",5000,0,null,null]
[10007,\"81FDA3E5F3D030EF\",6000,0,2,\"$proof_md5\"]
[11213,\"0000000000000001\",8000,0,2,null]" "$(results '[.exponent, .res64, ."inherited-iterations", ."shift-count", .errors.gerbicz, .proof.md5]' work/results-0.txt | sort -V)"
	assert_in "9941-000004000.prp: its checksum is wrong" "$(cat daemon.log)"
	assert_in "9941-000005000.prp fails its Gerbicz check" "$(cat daemon.log)"
	assert_in "M9689: nothing in work/9689 can be used, so the whole test is redone" "$(cat daemon.log)"
	assert_in "M11213 is tested without a proof" "$(cat daemon.log)"
	md5sum --quiet -c before
	! grep -i prpll work/results-0.txt || fail "a result names another program"
}

an_inherited_test_confirms_and_proves_nothing() {
	half_test ll 10007 5000 0
	half_test ll 9941 5000 0
	printf '%s\n' Test=10007 Test=9941 >work/worktodo.txt
	serve
	eventually is_drained work/worktodo.txt
	echo DoubleCheck=10007 >work/worktodo.txt
	eventually has_lines 3 work/results.json.txt
	assert_eq '[10007,"C",5000] [10007,"C",null] [9941,"P",null]' \
		"$(results '[.exponent, .status, ."inherited-iterations"]' | sort | paste -sd ' ')"
	status_is '.since_start.primes == 1'
}

a_certification_uses_no_start_value_but_its_own() {
	serve
	perfectctl pause
	{ printf '\003' && head -c 1250 /dev/zero; } >work/M10007.cert
	echo "Cert=$aid,1,2,10007,-1,1000" >work/worktodo.txt
	eventually compgen -G 'state/*.cert'
	rm work/M10007.cert
	echo "Cert=$other_aid,1,2,10007,-1,1000" >work/worktodo.txt
	eventually has_note "no start value"
	perfectctl resume
	eventually jobs_are '.[0].state == "parked"'
	assert_eq "" "$(find state work -name '*.cert' -o -name 'results*')"
}

a_proof_that_cannot_move_is_kept_and_holds_up_nothing() {
	serve
	perfectctl add --wait prp 10007 proof=3
	mkdir work/proof
	echo cut >work/proof/10007-3.proof
	printf '%s\n' PRP=1,2,10007,-1 Factor=10007,1,30 >work/worktodo.txt
	eventually is_drained work/worktodo.txt
	has_lines 2 work/results.json.txt
	assert_eq "cut $proof_md5" "$(cat work/proof/10007-3.proof) $(md5sum <state/proofs/10007-3.proof | cut -c 1-32)"
	eventually grep "another file has that name" daemon.log
}

p_minus_1_keeps_the_bounds_of_its_line_and_is_reported_once() {
	mkdir work
	printf '%s\n' Pfactor=1,2,9941,-1,30,1 PRP=1,2,9941,-1,30,1 'B1=500,B2=9000;PRP=1,2,4423,-1,30,1' >work/worktodo.txt
	serve
	eventually is_drained work/worktodo.txt
	assert_eq 1 "$(results 'select(.worktype == "P-1" and .exponent == 9941)' | wc -l)"
	assert_eq "[500,9000]" "$(results 'select(.worktype == "P-1" and .exponent == 4423) | [.b1, .b2]')"
}

the_factors_of_mfaktc_are_kept_and_its_files_left_alone() {
	mkdir work
	printf 'M601983997 65 66 4620 0.24: 1200 2 60136908979114760311,60136908979114760313 5000 0A1B2C3D' >work/M601983997_65-66_4620.ckp
	printf 'M601983997 65 66 4620 0.21: 1200 1 0A1B2C3D' >work/M601983997.ckp
	md5sum work/* >before
	echo Factor=N/A,601983997,65,66 >work/worktodo.txt
	serve
	assert_in "redone from the start, and 1 factor is kept" "$(has_note 65-66_4620.ckp)"
	assert_in "according to a checkpoint: M601983997 has the factor 60136908979114760311" "$(perfectctl show 601983997)"
	eventually jobs_are '.[0].eta_seconds > 0'
	echo Factor=10007,1,30 >work/worktodo.txt
	eventually has_lines 1 work/results.json.txt
	md5sum --quiet -c before
	assert_eq "" "$(perfectctl results --found 601983997)"
}

run_cases every_kind_of_line_is_answered other_lines_stay_byte_for_byte the_queue_follows_the_file \
	a_double_check_survives_edits_of_its_line a_later_line_holds_up_no_stage_of_an_earlier_one \
	each_assignment_gets_one_result \
	foreign_locks_are_waited_for_while_work_goes_on a_directory_has_one_daemon_and_may_come_late \
	no_crash_loses_or_repeats_a_result a_full_disk_leaves_no_half_line a_test_of_prpll_is_taken_over \
	an_inherited_test_confirms_and_proves_nothing a_certification_uses_no_start_value_but_its_own \
	a_proof_that_cannot_move_is_kept_and_holds_up_nothing p_minus_1_keeps_the_bounds_of_its_line_and_is_reported_once \
	the_factors_of_mfaktc_are_kept_and_its_files_left_alone
