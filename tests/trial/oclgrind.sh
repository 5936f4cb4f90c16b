#!/bin/bash
# Every kernel of trial factoring runs without a race, an overrun or an undefined value, in both of its shapes.
set -euo pipefail

command -v oclgrind >/dev/null || exit 77
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Oclgrind exits with 0 whatever it finds, and each test's process would start the log afresh.
CK_FORK=no oclgrind --data-races --uninitialized --log "$log" "${abs_top_builddir:?}/tests/trial/simulated"
head -n 60 "$log"
[ ! -s "$log" ]
