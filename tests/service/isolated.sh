# shellcheck shell=bash
# Sourced first by a test that runs other people's network programs. Starts the test again in namespaces of its own,
# where the only network is loopback and every process ends with the test. Needs root.
if [ $$ -ne 1 ]; then
	exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
if [ "$(ip -brief link | cut -d ' ' -f 1)" != lo ]; then
	echo "FAILED: this namespace has a network besides loopback" >&2
	exit 1
fi
ip link set lo up
# glibc resolves nothing for AI_ADDRCONFIG while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
hostname localhost
unset "${!SLURM_@}" "${!SBATCH_@}" {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
