#!/bin/bash
# The package's life on a clean Debian. Runs as root in the container of package.sh.
abs_top_builddir=/usr/bin abs_top_srcdir=/t
# shellcheck source=../service/lib.sh
. /t/lib.sh
trap '[ $? -eq 0 ] || journalctl --no-pager -n 60 -u perfectd -u "autoprimenet@*"' EXIT

examples=/usr/share/doc/perfectd/examples
main_pid() { systemctl show --value -p MainPID perfectd; }
covered() { perfectctl --json results 140000041 | jq -r .khi; }
has_covered_more() { [ "$(covered)" -gt "$1" ]; }
has_note() { perfectctl --json status | jq -r '.notes[]' | grep -F "$1"; }
has_results() { [ "$(wc -l </var/lib/gimps/tf/results.json.txt)" -eq "$1" ]; }

echo "It installs, with its user, its documentation and its completions, and starts idle."
dpkg -i /t/old.deb >/dev/null
systemctl start perfectd
assert_in idle "$(perfectctl status)"
assert_eq perfectd "$(ps -o user= -p "$(main_pid)")"
assert_in render "$(id perfectd)"
assert_in /etc/perfectd.conf "$(dpkg-query -W -f '${Conffiles}' perfectd)"
ls /usr/share/man/man{1/perfectctl.1,5/perfectd.conf.5,8/perfectd.8}.gz /usr/share/doc/perfectd/docs/gimps.md \
	/usr/share/bash-completion/completions/perfect{d,ctl} /usr/share/zsh/vendor-completions/_perfectd \
	$examples/perfectd.sbatch >/dev/null

echo "A work directory that it cannot write to is named, with the fix."
mkdir -p /var/lib/gimps/tf
echo 'checkpoint_seconds = 0.2; work_dirs = [ "/var/lib/gimps/tf" ];' >/etc/perfectd.conf
systemctl reload perfectd
eventually has_note "Add ReadWritePaths=/var/lib/gimps/tf"
install -D -m 644 -t /etc/systemd/system/perfectd.service.d $examples/work-dirs.conf
systemctl daemon-reload
systemctl restart perfectd
eventually has_note "Run: chown -R perfectd: /var/lib/gimps/tf"
chown -R perfectd: /var/lib/gimps/tf
eventually status_is '.notes == []'

echo "The example unit runs only under our name, and we can read what it writes with mode 0600."
install -m 644 $examples/autoprimenet@.service /etc/systemd/system
install /dev/stdin /usr/bin/python3 <<-'MOCK'
	#!/bin/sh
	umask 077
	printf '%s\n' Factor=N/A,48205429,50,51 PRP=N/A,1,2,9941,-1 >new
	mv new worktodo.txt
MOCK
perfectctl add --wait prp 9941 proof=5 >/dev/null
echo '[PrimeNet]' >/var/lib/gimps/tf/prime.ini
systemctl start autoprimenet@tf
[ ! -e /var/lib/gimps/tf/worktodo.txt ] || fail "it ran without sw_version"
echo 'sw_version = Linux64,perfectd,v0.1.0' >>/var/lib/gimps/tf/prime.ini
systemctl start autoprimenet@tf
eventually has_results 2
eventually test -f /var/lib/gimps/tf/proof/9941-5.proof
assert_eq "perfectd 600 0" "$(stat -c '%U %a %s' /var/lib/gimps/tf/worktodo.txt)"

echo "An upgrade in mid job restarts it, keeps the edited config, and goes on from the checkpoint."
perfectctl add factor 140000041 bits=76..77 >/dev/null
eventually has_covered_more 0
before=$(covered) pid=$(main_pid)
dpkg -i /t/new.deb >/dev/null
[ "$(main_pid)" -ne "$pid" ] || fail "the old daemon is still running"
grep -q work_dirs /etc/perfectd.conf
[ "$(covered)" -ge "$before" ] || fail "progress was lost"
eventually has_covered_more "$(covered)"
before=$(covered)

echo "Removing and purging stop it, and leave the stored work for the next installation."
dpkg --remove perfectd >/dev/null
! pgrep -x perfectd || fail "it is still running"
[ -e /etc/perfectd.conf ] || fail "the config went without a purge"
dpkg --purge perfectd >/dev/null 2>&1
[[ ! -e /etc/perfectd.conf && ! -e /var/cache/private/perfectd ]] || fail "the purge left the config or the cache"
dpkg -i /t/new.deb >/dev/null
assert_in 2176310738837111 "$(perfectctl results --found)"
[ "$(covered)" -ge "$before" ] || fail "progress was lost"
eventually jobs_are 'any(.state == "running")'
