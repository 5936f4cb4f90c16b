#!/bin/bash
# The unit's life under a real systemd. Runs as root in the container of systemd.sh.
abs_top_builddir=/usr/local/bin abs_top_srcdir=/t
# shellcheck source=lib.sh
. /t/lib.sh
trap '[ $? -eq 0 ] || journalctl --no-pager -n 60 -u perfectd' EXIT

property() { systemctl show --value -p "$1" perfectd; }
property_has() { [[ $(property "$1") == *"$2"* ]]; }
journal_has() { journalctl --output cat "${@:2}" | grep -F "$1"; }

config=$(systemctl cat perfectd | sed -n 's/^ExecStart=.* --config //p')

echo "It starts, unprivileged and idle, also before its user exists."
systemctl start perfectd
assert_in "idle" "$(perfectctl status)"
[ "$(ps -o uid= -p "$(property MainPID)")" -ne 0 ] || fail "it runs as root"
systemctl stop perfectd
systemd-sysusers
systemctl start perfectd
systemd-analyze security --threshold=25 --no-pager perfectd | tail -n 1
assert_eq continue "$(property OOMPolicy)"

echo "Its group may connect, and others may not."
assert_exit 1 "group" setpriv --reuid nobody --regid nogroup --clear-groups perfectctl status
assert_exit 0 "idle" setpriv --reuid nobody --regid nogroup --groups perfectd perfectctl status

echo "A reload starts the new jobs, on OpenCL inside the sandbox."
echo 'checkpoint_seconds = 0.2; queue = [ 521, "factor 140000041 bits=76..77" ];' >"$config"
systemctl reload perfectd
eventually property_has StatusText "ETA"
assert_in "factor 140000041 bits=76..77" "$(property StatusText)"
assert_in "GHz-days/day" "$(property StatusText)"
eventually journal_has "M521 is prime" PERFECTD_EXPONENT=521
eventually journal_has "using device 0" PERFECTD_DEVICE=cpu-0
eventually covered_past 0

echo "A bad edit fails the reload, and changes nothing."
cp "$config" /tmp/good
echo 'queue = [ 4377557229 ];' >"$config"
assert_exit 1 "failed" systemctl reload perfectd
assert_eq active "$(property ActiveState)"
jobs_are 'length == 2' >/dev/null || fail "the queue has changed"
eventually journal_has "4377557229 is not prime" -u perfectd

echo "A bad config fails the start, without a loop."
systemctl stop perfectd
assert_eq 0 "$(property ExecMainStatus)"
assert_exit 1 "failed" systemctl start perfectd
assert_eq "78 failed" "$(property ExecMainStatus) $(property ActiveState)"
cp /tmp/good "$config"

echo "A daemon that is killed, or hangs, is restarted and goes on."
mkdir -p /etc/systemd/system/perfectd.service.d
printf '[Service]\nWatchdogSec=4\nRestartSec=0.1\nTimeoutAbortSec=1\n' >/etc/systemd/system/perfectd.service.d/quick.conf
systemctl daemon-reload
systemctl start perfectd
sleep 6
assert_eq 0 "$(property NRestarts)"
restarts=0
for signal in KILL STOP; do
	before=$(covered)
	kill -$signal "$(property MainPID)"
	eventually property_has NRestarts $((restarts += 1))
	eventually status_is '.devices[0].rate > 0'
	[ "$(covered)" -ge "$before" ] || fail "progress was lost"
done
journal_has "Watchdog timeout" -u perfectd >/dev/null

echo "A backup is restored as the manual says."
perfectctl add --wait ll 607 >/dev/null
perfectctl backup /var/tmp/copy >/dev/null
systemctl stop perfectd
rm -r /var/lib/private/perfectd
mv /var/tmp/copy /var/lib/private/perfectd
systemctl start perfectd
assert_in "M607: prime" "$(perfectctl show 607)"

echo "It stops cleanly, and leaves no worker."
systemctl restart perfectd
systemctl stop perfectd
assert_eq success "$(property Result)"
assert_exit 1 "" pgrep perfectd
