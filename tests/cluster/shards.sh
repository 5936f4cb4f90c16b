#!/bin/bash
# run --shard and perfectctl import.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

run() { perfectd --backend gmp --json run "$@" 2>/dev/null; }

# run_shards N JOB...: each in its store below shards/, with its output in out-I.
run_shards() {
	local i
	for ((i = 0; i < $1; i++)); do run --state-dir "shards/$i" --shard "$i/$1" "${@:2}" >"out-$i"; done
}

serve() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
}

findings() { { perfectctl --json import "${@:2}" 2>/dev/null || true; } | jq -r "select(.kind == \"$1\") | .message"; }

# The merged store answers the job as one run does, with no work left to do.
assert_merges_to_whole() {
	serve
	assert_exit 0 "gaps: 0" perfectctl import shards
	perfectctl pause >/dev/null
	assert_eq "$(run "$@" | essentials)" "$(timeout 200 perfectctl --json add --wait "$@" | essentials)"
	perfectctl --json results >before
	assert_exit 0 "new records: 0" perfectctl import shards
	perfectctl --json results | cmp - before
}

tests_are_shared_by_cost() {
	run_shards 4 ll 2..3000
	assert_eq "$(run ll 2..3000 | essentials)" "$(cat out-? | essentials)"
	[ "$(wc -l <out-0)" -gt $((4 * $(wc -l <out-3))) ] || fail "the shares have like counts, not like costs"
	assert_merges_to_whole ll 2..3000
}

a_sweep_merges_to_the_whole() {
	run_shards 3 factor 100000..130000 bits=1..30
	assert_merges_to_whole factor 100000..130000 bits=1..30
}

one_exponent_is_shared_by_k() {
	run_shards 4 factor 48205429 bits=50..51
	jq -se 'map((.khi | tonumber) - (.klo | tonumber)) | length == 4 and max - min <= 1' out-? >/dev/null
	assert_merges_to_whole factor 48205429 bits=50..51
	assert_in '"2176310738837111"' "$(cat before)"
}

a_file_of_work_lines_is_dealt_out() {
	printf 'PRP=%032d,1,2,%d,-1\n' 1 4253 2 4423 3 4201 >lines
	run_shards 5 --file lines
	assert_eq "$(run --file lines | jq -c '[.aid, .res64]')" "$(jq -c '[.aid, .res64]' out-?)"
}

a_vast_range_is_cut_without_a_walk() {
	local first
	first=$({ perfectd --backend gmp --json run --shard 1/2 factor 2^50..2^51 k=1..2 2>/dev/null || true; } | head -n 1)
	jq -e '.exponent / pow(2; 50) | . > 1.49 and . < 1.51' <<<"$first" >/dev/null
}

each_shard_has_a_store_and_a_bad_one_is_refused() {
	run --shard 0/2 ll 89 107 >/dev/null
	run --shard 1/2 ll 89 107 >/dev/null
	assert_eq 2 "$(find xdg -name data.mdb | wc -l)"
	for shard in 2/2 1 -1/2 0/0 1/2/3; do assert_exit 2 "I from 0 to N - 1" perfectd run --shard "$shard" ll 89; done
}

gaps_are_named_as_jobs_that_fill_them() {
	run_shards 4 factor 48205429 bits=50..51 all
	mv shards by-k
	rm -r by-k/1
	run_shards 3 ll 2..2000
	rm -r shards/1
	serve
	assert_eq "1/4 is not among these" "$(findings shard by-k)"
	assert_eq "ll $(jq -rs '"\(.[0].exponent)..\(.[-1].exponent)"' out-1)" "$(findings gap shards)"
	findings gap by-k shards >gaps
	assert_eq 2 "$(wc -l <gaps)"
	perfectctl add --wait --file gaps >/dev/null
	assert_eq "" "$(findings gap by-k shards)"
}

stores_that_are_damaged_or_in_use_are_refused() {
	run_shards 3 ll 2..600
	truncate -s 9000 shards/0/data.mdb
	: >shards/1/data.mdb
	md5sum shards/*/data.mdb >before
	serve
	assert_exit 1 "refused: 2" perfectctl import shards
	assert_eq "$(essentials <out-2)" "$(perfectctl --json results | essentials)"
	md5sum --quiet -c before
	assert_exit 1 "a perfectd is using it" perfectctl import state
	echo '[{"exponent":10007}]' >results.json
	assert_exit 1 "one object a line" perfectctl import results.json
	mkdir empty
	assert_exit 1 "there is no store" perfectctl import empty
}

results_of_others_guide_but_are_never_ours() {
	local mfaktc='"program":{"name":"mfaktc","version":"0.24.1"},"rangecomplete":true,"worktype":"TF"'
	mkdir theirs
	printf '%s\r\n' "[Sat Jan  2 03:04:05 2027]" \
		'{"exponent":48205429,"status":"F","bitlo":50,"bithi":51,"factors":["2176310738837111"],'"$mfaktc}" \
		'{"exponent":"4201","worktype":"PRP-3","status":"C","res64":"0123456789abcdef","residue-type":1}' \
		'{"exponent":4253.0,"worktype":"PRP-3","status":"P","program":{"name":"Prime95"}}' \
		'{"exponent":9147253,"status":"NF","bitlo":40,"bithi":41,'"$mfaktc}" \
		'{"exponent":9147253,"status":"NF","bitlo":42,"bithi":43,'"$mfaktc}" >theirs/results.json.txt
	serve
	assert_exit 0 "new records: 5" perfectctl import theirs
	assert_exit 0 "new records: 0" perfectctl import theirs/results.json.txt
	assert_eq "factor 9147253 k=120202..240402" "$(findings gap theirs)"
	assert_eq "" "$(perfectctl results)"
	assert_in "according to mfaktc: M48205429 has the factor 2176310738837111" "$(perfectctl show 48205429)"
	assert_eq "4253 4253" "$(perfectctl --json add --wait search 4201,4253,48205429 | jq 'select(.res64) | .exponent' | xargs)"
	assert_eq "" "$(perfectctl results 4201,48205429)"
}

false_factors_and_disagreements_are_reported() {
	serve
	perfectctl add --wait ll 10007 >/dev/null
	cat >results.txt <<-'LINES'
		{"exponent":10007,"worktype":"LL","status":"C","res64":"2cc5456d685892e3","program":{"name":"Mlucas"}}
		{"exponent":10007,"worktype":"P-1","status":"F","factors":["240171"],"B1":10}
		{"exponent":10008,"worktype":"LL","status":"C","res64":"2CC5456D685892E3"}
		{"exponent":10007,"worktype":
		{"exponent":10007,"worktype":"PRP-3","status":"C","res64":"91EAC3159251B86A","residue-type":3}
	LINES
	assert_eq "line 2: '240171' is not a factor of M10007
line 3: it has no prime exponent
line 4" "$(findings refused results.txt | sort | sed 's/^line 4.*/line 4/')"
	assert_eq '"composite"' "$(perfectctl --json show 10007 | jq .verdict)"
	echo '{"exponent":10007,"worktype":"LL","status":"C","res64":"2CC5456D685892E4"}' >results.txt
	assert_exit 1 "LL residue 2CC5456D685892E4 from unnamed, but LL residue 2CC5456D685892E3 from perfectd" \
		perfectctl import results.txt
	assert_eq '"disputed"' "$(perfectctl --json show 10007 | jq .verdict)"
	assert_eq 2 "$(perfectctl add --wait ll 10007 | grep -c 2CC5456D685892E3)"
	assert_eq '"composite"' "$(perfectctl --json show 10007 | jq .verdict)"
	printf '{"exponent":10007,"worktype":"LL","status":"P","program":{"name":"%s"}}\n' Prime95 Mlucas >results.txt
	assert_exit 1 "" perfectctl import results.txt
	assert_eq '"disputed"' "$(perfectctl --json show 10007 | jq .verdict)"
}

each_range_keeps_its_back_end() {
	perfectd --state-dir theirs --backend gmp run factor 140000041 bits=40..41
	perfectd --state-dir theirs --backend integer run factor 140000041 bits=41..42
	serve
	perfectctl import theirs
	assert_eq '"gmp"' "$(perfectctl --json add --wait factor 140000041 bits=40..41 | jq .backend)"
	assert_eq '"integer"' "$(perfectctl --json add --wait factor 140000041 bits=41..42 | jq .backend)"
}

the_daemon_checks_what_a_client_sends() {
	send() { echo '{"version":1,"command":"import","facts":[{"exponent":10007,"backend":"gmp",'"$1}]}" | socat - "unix:$PERFECTD_SOCKET"; }
	serve
	assert_in "is not a factor" "$(send '"covered":[["1","100"]],"factors":["240171"]')"
	assert_in "out of bounds" "$(send '"covered":[["0","100"]]')"
	assert_eq "" "$(perfectctl results)"
	perfectctl add --wait factor 10007 k=1..100 >/dev/null
	assert_in "the factor 240169 lies in a range that was held to be clear" "$(send '"covered":[["1","100"]]')"
}

run_cases each_range_keeps_its_back_end tests_are_shared_by_cost a_sweep_merges_to_the_whole one_exponent_is_shared_by_k \
	a_file_of_work_lines_is_dealt_out a_vast_range_is_cut_without_a_walk \
	each_shard_has_a_store_and_a_bad_one_is_refused gaps_are_named_as_jobs_that_fill_them \
	stores_that_are_damaged_or_in_use_are_refused results_of_others_guide_but_are_never_ours \
	false_factors_and_disagreements_are_reported the_daemon_checks_what_a_client_sends
