# shellcheck shell=bash
# What the benchmarks share. Each takes the path of perfectd and then its rows, and has its usage in its first comment.
set -euo pipefail

[ $# -ge 2 ] || {
	sed -n '2,/^# shellcheck/{ /^# shellcheck/!s/^# \?//p }' "$0" >&2
	exit 2
}
perfectd=$(realpath "$1")
export perfectd
shift
work=$(mktemp -d) seed=${SEED:-$RANDOM}
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$work"' EXIT

# calculate FORMAT EXPRESSIONS
calculate() {
	awk "BEGIN { printf \"$1\", $2 }"
}

# The CPU seconds of a process and its children.
cpu_seconds() {
	cat /proc/[0-9]*/stat 2>/dev/null | awk -v pid="$1" -v hertz="$(getconf CLK_TCK)" \
		'{ own = $1; sub(/.*\) /, "") } own == pid || $2 == pid { ticks += $12 + $13 } END { print ticks / hertz }' ||
		true
}

# Of the process that holds the most.
card_mib() {
	{ nvidia-smi --query-compute-apps=used_memory --format=csv,noheader,nounits 2>/dev/null || echo -; } | sort -n | tail -n 1
}

# primes_between FIRST LAST
primes_between() {
	seq "$1" "$2" | factor | awk 'NF == 2 { print $2 }'
}

# draw NAME LOW HIGH: depends on the seed and the name alone, so that any selection of rows gets the same numbers.
draw() {
	local hash
	hash=$(md5sum <<<"$seed $1")
	echo $(($2 + 16#${hash:0:15} % ($3 - $2)))
}

# first_primes FROM COUNT
first_primes() {
	primes_between "$1" $(($1 + 30 * $2 + 400)) | sed -n "1,$2p"
}

draw_prime() {
	first_primes "$(draw "$@")" 1
}

# draw_spread COUNT LOW HIGH: a random prime from each of so many parts of a range, which are equal by ratio.
draw_spread() {
	local part
	for ((part = 0; part < $1; part++)); do
		draw_prime "$2 $part" "$(calculate %.0f "$2 * ($3 / $2) ^ ($part / $1)")" \
			"$(calculate %.0f "$2 * ($3 / $2) ^ (($part + 1) / $1)")"
	done
}

# print_mean NAME RATIO...
print_mean() {
	local IFS='*'
	echo "$1, SEED=$seed: geometric mean $(calculate %.2fx "(${*:2}) ^ (1 / $(($# - 1)))")"
}
