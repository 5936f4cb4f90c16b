#!/bin/bash
# Races the whole of "perfectd run", with its output, against a PARI/GP loop on one core.
#
# Usage: divisors.sh PERFECTD ROW...
#   gpu        divisors 2..10G over 10^11 numbers from 2^50, and 10^10 near 2^64
#   cpu        the same over 2 * 10^9 numbers from 2^50, on the CPU device
#   order      a million primes from 2^40, 100,000 of 64 bits, 2,000 of 128 bits
#   residues   ten million exponents, against copying the output
#
# GP names PARI's program. Each of our jobs has an empty store; the first run on a device also builds its kernels.
# shellcheck source=peers.sh
. "$(dirname "$0")/peers.sh"

# Sets wall and cpu, in seconds. The output is left in $work/out.
measure() {
	local TIMEFORMAT='%R %U %S' user system
	rm -rf "$work/state" "$work/out"
	{ time "$@" >"$work/out" 2>"$work/err"; } 2>"$work/time" || { cat "$work/err" >&2 && exit 1; }
	read -r wall user system <"$work/time"
	cpu=$(calculate %.3f "$user + $system")
}

ours() { measure "$perfectd" --state-dir "$work/state" run "$@"; }

# race NAME PEER_SECONDS JOB...
race() {
	local name=$1 peer=$2
	ours "${@:3}"
	echo "$name: $wall s ($cpu s of CPU) against $peer s, $(calculate %.1fx "$peer / $wall")" \
		"($(calculate %.1fx "$peer / $cpu") by CPU time); $(wc -l <"$work/out") lines, $(grep -om1 'using.*' "$work/err")"
}

# race_divisors FIRST WIDTH SAMPLE OPTION...
race_divisors() {
	race "divisors, $2 numbers from $1" "$(pari_divisors_seconds "$1" "$2" "$3")" \
		"${@:4}" divisors 2..10G "q=$1..$(pari "print($1 + $2)")"
}

# race_random_orders COUNT BITS
race_random_orders() {
	pari "setrand(1); for (i = 1, $1, print(randomprime([2^($2 - 1), 2^$2])))" >"$work/numbers"
	race "order, $1 primes of $2 bits" "$(pari_orders_seconds "$work/numbers")" order "@$work/numbers"
}

race_orders() {
	race "order, a million primes from 2^40" "$(pari_orders_seconds 2^40 2^40+27730000)" order 2^40..2^40+27730000
	race_random_orders 100000 64
	race_random_orders 2000 128
}

race_residues() {
	local q format job_wall job_cpu
	for q in 2^64-59 2^128-159; do
		for format in "" --json; do
			ours $format residues 2..179424673 q=$q
			job_wall=$wall job_cpu=$cpu
			mv "$work/out" "$work/lines"
			measure dd if="$work/lines" bs=256K status=none
			echo "residues, q = $q, ${format:-text}: $job_wall s ($job_cpu s of CPU);" \
				"copying its $(($(wc -c <"$work/lines") / 1000000)) MB takes $wall s"
		done
	done
}

for row; do
	case $row in
	gpu) race_divisors 2^50 10^11 4000000 && race_divisors 18446743000000000000 10^10 1000000 ;;
	cpu) race_divisors 2^50 2*10^9 4000000 --device cpu ;;
	order) race_orders ;;
	residues) race_residues ;;
	*) echo "divisors.sh: no row named $row" >&2 && exit 2 ;;
	esac
done
