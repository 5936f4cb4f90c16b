#!/bin/bash
# Usage: container.sh DIR
# Boots a clean Debian with systemd and PoCL and without a network, and runs DIR/run.sh in it, with DIR as /t. Files in
# DIR/root, if any, are added to the system first. Prints the script's output and ends with its status.
# Needs root, mmdebstrap and systemd-container. The system is built once, from this machine's apt sources.
set -euo pipefail

dir=$(realpath "$1")
base=${PERFECTD_CONTAINER_BASE:-/var/tmp/perfectd-container-base}
name=perfectd-test-$$
packages=systemd,systemd-sysv,dbus,procps,jq,adduser,init-system-helpers,pocl-opencl-icd,ocl-icd-libopencl1
packages+=,libconfig-dev,libjansson-dev,liblmdb-dev,libprimesieve-dev,nettle-dev

build_base() {
	local suite
	suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	rm -rf "$base.partial"
	# shellcheck disable=SC2016 # apt's own variables
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' "Codename: $suite" | sort -u |
		mmdebstrap --quiet --variant=apt --include="$packages" "$suite" "$base.partial" -
	mv "$base.partial" "$base"
}

clean_up() {
	find /sys/fs/cgroup/{systemd,unified}/"$name" -depth -type d -exec rmdir {} + 2>/dev/null || true
	rm -rf "$root"
}

exec 9>"$base.lock"
flock 9
[ -d "$base" ] || build_base
exec 9>&-

# Hard links make the copy cheap, and files are only ever replaced in it, never rewritten.
root=$base.$name
trap clean_up EXIT
cp -al "$base" "$root"
[ ! -d "$dir/root" ] || cp -a --remove-destination "$dir/root/." "$root"
chmod 755 "$root"
cat >"$root/etc/systemd/system/t.service" <<-UNIT
	[Unit]
	Wants=dbus.service
	After=dbus.service
	SuccessAction=exit
	FailureAction=exit
	[Service]
	Type=oneshot
	ExecStart=/bin/bash /t/run.sh
	StandardOutput=truncate:/t/out
	StandardError=inherit
UNIT

status=0
(
	# With the older cgroup hierarchy, the container needs a cgroup of its own.
	unit_options=()
	for hierarchy in /sys/fs/cgroup/{systemd,unified}; do
		[ -d "$hierarchy" ] && mkdir -p "$hierarchy/$name" && echo $BASHPID >"$hierarchy/$name/cgroup.procs"
	done
	[ -d /run/systemd/system ] || unit_options=(--keep-unit)
	exec timeout -k 10 900 systemd-nspawn -q -D "$root" --volatile=overlay --register=no "${unit_options[@]}" \
		--machine="$name" --private-network --link-journal=no --resolv-conf=off --timezone=off --console=read-only \
		--bind="$dir:/t" -b systemd.unit=t.service
) >"$dir/console" 2>&1 || status=$?
cat "$dir/out" 2>/dev/null || cat "$dir/console"
(exit $status)
