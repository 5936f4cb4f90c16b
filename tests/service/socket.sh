#!/bin/bash
# Clients that are wrong, slow, silent, oversized or many.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

ask() { socat -t 60 - UNIX-CONNECT:socket; }

bad_lines_get_an_answer_each() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	assert_eq 660 "$(stat -c %a socket)"
	printf '%s\n' 'nonsense' '[1]' '{"command":"status"}' '{"version":1,"command":"dance"}' \
		'{"version":1,"command":"add","jobs":["ll 7","ll 8"]}' '{"version":1,"command":"add","jobs":"ll 7"}' \
		'{"version":1,"command":"add","jobs":["ll @/etc/hostname"]}' '{"version":1,"command":"remove","id":"x"}' \
		'{"version":1,"command":"show","exponent":18446744073709551629}' $'\xff\xfe' \
		'{"version":1,"command":"list"}' | ask >answers
	assert_eq "2 2 2 2 2 2 2 2 2 2 null" "$(jq .status answers | xargs)"
	assert_in "job 2: the exponent 8 is not prime" "$(cat answers)"
	assert_in "opens no file" "$(cat answers)"
}

an_oversized_line_is_refused() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	assert_in "longer than the limit" "$(head -c $(((33 << 20) + 1)) /dev/zero | tr '\0' x | ask)"
	perfectctl status
}

stuck_clients_delay_nobody() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	perfectctl add --wait factor 2..300000 k=1..4 >expected
	mkfifo silence unread
	exec 3<>silence 4<>unread
	socat -u - UNIX-CONNECT:socket <silence &
	printf '{"version":1,"comm' >&3
	perfectctl results >unread &
	perfectctl results | head -n 1 || true
	perfectctl add --wait "$endless_job" &
	eventually jobs_are 'length == 2'
	kill $!

	local clients=()
	for i in {1..200}; do
		perfectctl show 11 >"answer-$i" &
		clients+=($!)
	done
	wait "${clients[@]}"
	assert_eq 200 "$(cat answer-* | grep -c 'M11: composite')"
	stop_daemon
}

silent_clients_cannot_use_up_the_places() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	mkfifo silence
	exec 3<>silence
	for _ in {1..520}; do socat -u - UNIX-CONNECT:socket <silence & done
	eventually bash -c "[ \$(ls /proc/$daemon/fd | wc -l) -gt 512 ]"
	perfectctl status
}

# More lines than one frame holds.
raw_answers_hold_the_lines_of_plain_ones() {
	echo 'backend = "gmp";' >perfectd.conf
	start_daemon
	perfectctl --json add --wait factor 2..20000 k=1..4 >raw
	assert_eq 2262 "$(wc -l <raw)"
	echo '{"version":1,"command":"output","id":1}' | ask | jq -c '.item // empty' | essentials >plain
	essentials <raw | cmp - plain
	assert_eq '{"item":{"bytes":46}}|M11 has the factors 23, 89 with k from 1 to 4|{"ok":true}' \
		"$(perfectctl add --wait factor 11 k=1..4 all >/dev/null &&
			echo '{"version":1,"command":"output","id":2,"bulk":"text","raw":true}' | ask | paste -sd '|')"
}

run_cases raw_answers_hold_the_lines_of_plain_ones \
	silent_clients_cannot_use_up_the_places bad_lines_get_an_answer_each an_oversized_line_is_refused stuck_clients_delay_nobody
