#!/bin/bash
# The tests, P-1 and proofs through the real programs: kills at any moment, plans, and checking a proof.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

# Runs a job under SIGKILL at random moments, each time with more time to live, and prints its lines.
run_with_kills() {
	local life=20 kills=0
	echo 'checkpoint_seconds = 0.01;' >quick.conf
	until timeout --signal KILL "$((life + RANDOM % life))e-3" \
		perfectd --config quick.conf --state-dir state --backend gmp run --json "$@" >lines 2>>daemon.log; do
		life=$((life + 1 + life / 6)) kills=$((kills + 1))
		[ $life -lt 60000 ] || fail "'$*' never ends"
	done 2>/dev/null
	[ $kills -gt 1 ] || fail "'$*' ended before it could be killed"
	cat lines
}

unharmed() {
	perfectd --state-dir "$(mktemp -dp .)" --backend gmp run --json "$@" 2>/dev/null
}

a_killed_test_ends_with_the_same_result_and_proof() {
	local fields='{status, res64, proof, errors}'
	assert_eq "$(unharmed prp 30011 proof=7 | jq -c "$fields")" "$(run_with_kills prp 30011 proof=7 | jq -c "$fields")"
	assert_eq "$(jq -r .proof.md5 lines)  -" "$(md5sum <state/proofs/30011-7.proof)"
	assert_eq "$(unharmed ll 30011 | jq -c "$fields")" "$(run_with_kills ll 30011 | jq -c "$fields")"
}

a_killed_pm1_keeps_its_factor() {
	assert_eq '["30586418411057"]' "$(run_with_kills pm1 250013 b1=241 b2=31727 | jq -c .factors)"
	assert_eq 2 "$(find state/residues -type f | wc -l)"
}

verify_tells_what_a_proof_says() {
	perfectd --state-dir state --backend gmp run prp 9941 proof=5 2>daemon.log
	assert_exit 0 "M9941 is a probable prime" perfectd --backend gmp verify state/proofs/9941-5.proof
	assert_eq '[9941,"P",5]' "$(perfectd --json verify state/proofs/9941-5.proof | jq -c '[.exponent, .status, .proof.power]')"
	head -c 7000 state/proofs/9941-5.proof >short.proof
	assert_exit 1 "short.proof: it is cut short" perfectd --backend gmp verify short.proof
	assert_exit 1 "No such file" perfectd --backend gmp verify missing.proof
	assert_exit 2 "one file" perfectd verify
}

the_config_bounds_the_disk_for_proofs() {
	echo 'proof_disk_gb = 0.001;' >small.conf
	assert_exit 0 "with a proof of power 8" perfectd --config small.conf --backend gmp run prp 21701 proof=10
}

plans_show_what_is_left() {
	local stages='[.steps[].stage] | join(" ")'
	assert_in "factor pm1" "$(perfectd run --dry-run --json search 140000041 | jq -r "$stages")"
	[ ! -e xdg ] || fail "a dry run made a store"

	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	assert_eq "factor prp ll" "$(perfectctl --json show 1277 | jq -r ".plan | $stages")"
	assert_in "chance of a factor" "$(perfectctl show 1277)"
	perfectctl add --wait factor 1277 bits=1..34 >/dev/null
	assert_eq "prp ll" "$(perfectctl --json show 1277 | jq -r ".plan | $stages")"
	perfectctl pause >/dev/null
	perfectctl add ll 1277 >/dev/null
	assert_eq "ll" "$(perfectctl --json show 1277 | jq -r ".plan | $stages")"
	perfectctl resume >/dev/null
	perfectctl add --wait ll 1277 >/dev/null
	stop_daemon
	assert_exit 0 "has nothing left to do" perfectd --state-dir state --backend gmp run --dry-run search 1277
}

# Nearly all of its time goes to starting.
a_short_run_does_not_sway_the_plan() {
	local before
	export XDG_CACHE_HOME=$PWD/cache
	before=$(perfectd --device cpu run --dry-run search 6972593)
	assert_in "at iteration 3" "$(perfectd --device cpu --state-dir state run prp 6972593 iterations=3)"
	assert_eq "$before" "$(perfectd --device cpu run --dry-run search 6972593)"
}

run_cases a_killed_test_ends_with_the_same_result_and_proof a_killed_pm1_keeps_its_factor \
	verify_tells_what_a_proof_says the_config_bounds_the_disk_for_proofs plans_show_what_is_left \
	a_short_run_does_not_sway_the_plan
