#!/bin/bash
# perfectd beside AutoPrimeNet itself; AUTOPRIMENET is the path of an autoprimenet.py. Needs root, openssl and
# python3-requests.
#
# AutoPrimeNet reports to real servers, and tells third parties of any prime that it does not know. So only a copy
# runs, with every URL pointed at a stand-in, where the only network is loopback, and only on known primes.
# shellcheck source=../service/isolated.sh
. "$(dirname "$0")/../service/isolated.sh"
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

original=$(realpath -e "${AUTOPRIMENET:?give the path of autoprimenet.py}")
stand_in=https://127.0.0.1:8443

aid() { printf '%032d' "$1"; }
offer() { echo "k=$(aid "$2") ${*:3}" >"jobs/$1"; }
calls() { jq -c "select(.t == \"$1\") | $2" calls.jsonl; }
has_lines() { [ "$(wc -l <"$2")" -eq "$1" ]; }

# One pass of AutoPrimeNet, which must not complain of anything but a lack of work.
pass() {
	env -i PATH=/usr/bin:/bin REQUESTS_CA_BUNDLE="$PWD/tls.pem" \
		python3 autoprimenet.py --workdir work --timeout 0 --no-version-check --no-color "$@" >pass.log 2>&1 ||
		fail "$(cat pass.log)"
	! grep -E 'ERROR|CRITICAL|Traceback' pass.log | grep -vE 'error 40|SUCCESS|Failed to get' || fail "$(cat pass.log)"
}

# set_up OPTIONS: as docs/gimps.md tells it. The first pass only registers.
set_up() {
	mkdir work jobs
	sed -E "s#https?://[^/\"' ]+#$stand_in#g" "$original" >autoprimenet.py
	assert_eq $stand_in "$(grep -oE "https?://[^/\"' ]+" autoprimenet.py | sort -u)"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in \
		-addext subjectAltName=IP:127.0.0.1 -keyout tls.pem -out tls.pem 2>/dev/null
	/usr/bin/python3 "$abs_top_srcdir/tests/gimps/stand_in.py" "${stand_in##*:}" 2>stand-in.log &
	eventually test -e calls.jsonl
	printf '[PrimeNet]\nsw_version = Linux64,perfectd,v0.1.0\n' >work/prime.ini
	pass --username ANONYMOUS --num-cache 3 "$@"
	assert_eq '"Linux64,perfectd,v0.1.0"' "$(calls uc .a | sort -u)"
	echo 'backend = "gmp"; checkpoint_seconds = 0.1; work_dirs = [ "work" ];' >perfectd.conf
	start_daemon
}

# As it comes it passes over our results in silence. With our name on its list it sends them.
send_results() {
	pass
	assert_eq "" "$(calls ar .)"
	sed -i '/^RESULT_PATTERN = /s/Prime95|/perfectd|&/' autoprimenet.py
	pass
	assert_eq '"perfectd"' "$(calls ar '.m | fromjson | .program.name' | sort -u)"
}

has_reported_progress() {
	pass
	[ -n "$(calls ap "select(.k == \"$(aid "$1")\" and (.p | tonumber) > 0 and (.e | tonumber) != 604800)")" ]
}

trial_factoring() {
	set_up --mfaktc --workpref 12
	offer 1 1 w=2 n=20996011 sf=40 ef=48
	offer 2 2 w=2 n=24036583 sf=62 ef=63
	pass
	eventually has_lines 1 work/results.json.txt
	eventually test -e work/M24036583.ckp
	eventually has_reported_progress 2
	send_results
	assert_eq "[\"$(aid 1)\",\"20996011\",\"40\",\"48\",\"1\"]" "$(calls ar '[.k, .n, .sf, .ef, .d]')"
	assert_eq "Factor=$(aid 2),24036583,62,63" "$(cat work/worktodo.txt)"
	stop_daemon
}

tests_proofs_and_certificates() {
	perfectd --backend gmp --state-dir state run prp 9941 proof=5 >/dev/null 2>&1 # Work lines get one from 10M on.
	set_up --prpll --workpref 150 --cert-work --cert-work-limit 50
	echo "DoubleCheck=4423,40,1" >work/worktodo-0.add
	eventually has_lines 1 work/results-0.txt
	offer 1 1 w=150 A=1 b=2 n=9941 c=-1 sf=40 saved=0
	offer 2 2 w=150 A=1 b=2 n=4253 c=-1 sf=30 saved=1
	offer 3 3 w=150 A=1 b=2 n=1257787 c=-1 sf=60 saved=0 dc=1
	pass
	eventually has_lines 4 work/results-0.txt
	eventually compgen -G 'work/1257787/*.prp'
	eventually has_reported_progress 3
	assert_eq "5b95add123c1783fc8ffbbfb7560f071  -" "$(md5sum <uploaded.proof)"

	offer cert 4 w=200 A=1 b=2 n=9941 c=-1 ns=1000
	sed -i '/^CertDailyRemainingLastUpdate/d' work/prime.ini
	pass
	eventually has_lines 5 work/results-0.txt
	send_results
	assert_eq "[\"LL\",\"0\"]
[\"PRP-3\",\"$(aid 1)\"]
[\"P-1\",\"0\"]
[\"PRP-3\",\"$(aid 2)\"]
[\"Cert\",\"$(aid 4)\"]" "$(calls ar '[(.m | fromjson | .worktype), .k]')"
}

a_line_that_it_registers_keeps_its_job() {
	set_up --prpll --workpref 101
	echo "doublecheck=1257787" >work/worktodo-0.txt
	eventually compgen -G 'work/ll-1257787/*.ll'
	echo "DoubleCheck=1257787,60,1" >work/worktodo-0.txt
	pass
	assert_in "DoubleCheck=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA,1257787" "$(cat work/worktodo-0.txt)"
	echo "Factor=N/A,4423,20,30" >work/worktodo-0.add
	eventually jobs_are 'map(.id) == [1, 2]'
	[ -n "$(calls ap 'select((.p | tonumber) > 0)')" ] || fail "no progress was reported"
}

run_cases trial_factoring tests_proofs_and_certificates a_line_that_it_registers_keeps_its_job
