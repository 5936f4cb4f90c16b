#!/bin/bash
# Takes "perfectd run" through all its stages, at sizes where that takes seconds on a card.
#
# Usage: pipeline.sh PERFECTD ROW...
#   search   "search" against "ll" on RANGE (999000..999250): the same verdicts, and the time of each
#   ours     PRPLL verifies a proof of ours       needs PRPLL, the path of its binary
#   theirs   we verify a proof of PRPLL's         needs PRPLL
#
# The proofs are of EXPONENT (859433). For P-1 and proofs at full size, see pipeline_parts.c.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

range=${RANGE:-999000..999250} exponent=${EXPONENT:-859433}

# timed_run NAME JOB...: from an empty store, with the result lines in $work/NAME.json.
timed_run() {
	local TIMEFORMAT="${*:2}: %1R s"
	time "$perfectd" --state-dir "$work/$1" run --json "${@:2}" >"$work/$1.json"
}

# Each exponent with P or C. A factor means C, and in a search only Lucas-Lehmer says P.
verdicts() {
	sed -E 's/.*"exponent": ?([0-9]+).*"worktype": ?"([^"]+)".*"status": ?"([A-Z]+)".*/\1 \2 \3/' "$1" |
		awk '$3 == "F" || $3 == "C" { print $1, "C" } $2 == "LL" && $3 == "P" { print $1, "P" }' | sort -nu
}

row_search() {
	timed_run search search "$range"
	timed_run ll ll "$range"
	grep -o '"worktype": \?"[^"]*"' "$work/search.json" | sort | uniq -c
	diff <(verdicts "$work/search.json") <(verdicts "$work/ll.json")
	echo "the same verdicts for $(verdicts "$work/ll.json" | wc -l) exponents"
}

row_ours() {
	timed_run ours prp "$exponent" proof=6
	(cd "$work/ours" && "${PRPLL:?}" -verify "proofs/$exponent-6.proof") >"$work/peer.log" 2>&1 || true
	grep "proof '.*' verified" "$work/peer.log" || {
		tail "$work/peer.log"
		false
	}
}

row_theirs() {
	mkdir "$work/theirs"
	(cd "$work/theirs" && "${PRPLL:?}" -prp "$exponent" -proof 6) >"$work/peer.log" 2>&1 || tail "$work/peer.log"
	md5sum "$work"/*/proof*/*.proof
	"$perfectd" verify "$work/theirs/proof/$exponent-6.proof"
}

for row; do
	"row_$row"
done
