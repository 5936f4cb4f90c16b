#!/bin/bash
# Runs the `console` examples of each page, in order, beside a fresh daemon. What follows a command is its output.
# Messages count only for a command that fails, since progress goes the same way.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

check_example() {
	local output
	[ -n "$1" ] || return 0
	output=$(bash -c "$1" 2>messages </dev/null) || output+=$(cat messages)
	[ "$output" == "${2%$'\n'}" ] || fail "$page: '$1' gives: $output"
	examples=$((examples + 1))
}

check_page() {
	local line command="" expected=""
	start_daemon
	while IFS= read -r line; do
		if [[ $line == '$ '* ]]; then
			check_example "$command" "$expected"
			command=${line#'$ '} expected=""
		else
			expected+=$line$'\n'
		fi
	done < <(awk '/^```/ { inside = $0 == "```console"; next } inside' "$page")
	check_example "$command" "$expected"
	stop_daemon
}

examples_give_what_they_show() {
	examples=0
	for page in "$abs_top_srcdir"/README.md "$abs_top_srcdir"/docs/*.md; do
		grep -q '^```console' "$page" || continue
		cd "$(mktemp -dp "$scratch")"
		check_page
	done
	[ $examples -gt 10 ] || fail "only $examples examples were found"
}

man_pages_are_well_formed() {
	assert_eq "" "$(groff -t -man -ww -z "$abs_top_builddir"/man/*.[158] 2>&1)"
}

run_cases examples_give_what_they_show man_pages_are_well_formed
