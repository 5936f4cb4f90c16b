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
work=$(mktemp -d)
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
