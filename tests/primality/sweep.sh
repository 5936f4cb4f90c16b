#!/bin/bash
# A search of all exponents up to 50000, which takes a CPU a quarter of an hour.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

finds_the_known_primes_and_a_reason_for_the_rest() {
	local known="2 3 5 7 13 17 19 31 61 89 107 127 521 607 1279 2203 2281 3217 4253 4423 9689 9941 11213 19937 21701"
	perfectd run --json search 2..50000 >lines 2>daemon.log
	assert_eq "$known 23209 44497" "$(jq 'select(.worktype == "LL" and .status == "P").exponent' lines | xargs)"
	assert_eq $((5133 - 27)) "$(jq 'select(.status == "F" or .status == "C").exponent' lines | sort -u | wc -l)"
}

run_cases finds_the_known_primes_and_a_reason_for_the_rest
