#!/bin/bash
# The squaring kernels run without a race or an overrun. The fused column pass is left out: its groups talk through
# volatile memory, which Oclgrind counts as a race. So is --uninitialized, which forgets the rest of a buffer that the
# host writes in part; the test fills new buffers with rubbish instead.
set -euo pipefail

command -v oclgrind >/dev/null || exit 77
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Oclgrind exits with 0 whatever it finds, and each test's process would start the log afresh.
CK_FORK=no CK_RUN_CASE=small oclgrind --data-races --log "$log" "${abs_top_builddir:?}/tests/square/kernels"
head -n 60 "$log"
[ ! -s "$log" ]
