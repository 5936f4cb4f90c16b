#!/bin/bash
# Times every kind of job through each interface that takes it, and every command of perfectctl.
#
# Usage: survey.sh PERFECTD gpu|cpu [WORD...]          perfectctl must lie beside PERFECTD
# Words select rows. A group of which no word is given is taken whole, but for the kinds in brackets.
#   interfaces   run daemon workdir ctl
#   sizes        tiny usual large                      large is ten times usual
#   kinds        factor sweep lines pieces prp ll prp-part pm1 verify search divisors residues order
#                (divisors-high) (order-wide)          survey_jobs.sh says what each is
#
# SEED replaces the random seed. A row is stopped after ROW_SECONDS (15), and none begins after SURVEY_SECONDS (900).
# The peers of peers.sh are optional; each is timed on a sample. The exit status is 1 if a row fails.
#
# Columns:
#   cache      cold if the row built kernels. The survey begins with no caches, ours or the driver's, and repeats a
#              cold run at once. Kinds share kernels, so select one kind alone to see all of its cold start.
#   seconds    the whole process, or from handing the job to a running daemon until its last result
#   host       the peak resident MiB of the daemon and its workers, added up
#   card       the peak MiB that nvidia-smi shows, less those at the start
#   peer       its time over ours, without its start-up
#   baseline   the same for: run, in the other interfaces; ten times the usual row, in a large run or command
#   ceiling    the least time that the card allows, over ours; survey_jobs.sh derives it
#   check      enough result lines came, and they agree with the first that this job gave
# shellcheck source=peers.sh
. "$(dirname "$0")/peers.sh"
# shellcheck source=survey_jobs.sh
. "$(dirname "$0")/survey_jobs.sh"
# shellcheck source=survey_meter.sh
. "$(dirname "$0")/survey_meter.sh"

INTERFACES=(run daemon workdir ctl)
SIZES=(tiny usual large)
COMMANDS=(status list show results output perfect metrics report backup import pause add remove retry resume reload)

device=$1 words=("${@:2}") survey_seconds=${SURVEY_SECONDS:-900}
perfectctl=${perfectd%/*}/perfectctl
export LC_ALL=C XDG_CACHE_HOME=$work/cache PERFECTD_SOCKET=$work/socket
unset CUDA_CACHE_PATH CUDA_CACHE_DISABLE POCL_CACHE_DIR # perfectd then puts them below its own cache

is_among() {
	[[ " ${*:2} " == *" $1 "* ]]
}

# chosen USUAL_COUNT MEMBER...: those that are named, or else the first so many.
chosen() {
	local member named=()
	for member in "${@:2}"; do
		! is_among "$member" "${words[@]}" || named+=("$member")
	done
	echo "${named[@]:-${@:2:$1}}"
}

# each_job FUNCTION: calls it with kind, size and the variables of describe_job set.
each_job() {
	for kind in $kinds; do
		for size in $sizes; do
			[ $SECONDS -lt "$survey_seconds" ] || return 0
			describe_job
			"$1"
		done
	done
}

# Leaves the choice of a tiny job to perfectd, which should not start a device for it.
run_once() {
	local options=(--state-dir "$work/state" "${format[@]}")
	[ "$size" = tiny ] || options+=(--device "$device")
	rm -rf "$work/state"
	if [ "$kind" = verify ]; then
		measure "" "$perfectd" "${options[@]}" verify "$work/proved-$size"/proofs/*.proof
		where=$device
	else
		measure "" "$perfectd" "${options[@]}" run --file "$work/job"
		where=host
		! grep -q 'using device' "$work/err" || where=$device
	fi
	print_job_row run
}

run_job() {
	[ "$kind" != verify ] ||
		timeout "$row_seconds" "$perfectd" --state-dir "$work/proved-$size" run --file "$work/job" &>/dev/null || true
	run_once
	[ "$cache" = warm ] || [ "$status" -ne 0 ] || run_once
}

survey_run() {
	each_job run_job
}

has_status() {
	"$perfectctl" --json status 2>/dev/null | grep -q "$1"
}

# start_daemon OPTION...: with an empty store and work directory.
start_daemon() {
	rm -rf "$work/service" "$work/gimps"
	mkdir "$work/gimps"
	echo "work_dirs = [ \"$work/gimps\" ];" >"$work/perfectd.conf"
	"$perfectd" --config "$work/perfectd.conf" --state-dir "$work/service" --socket "$PERFECTD_SOCKET" "$@" \
		2>"$work/daemon.log" &
	daemon=$!
	wait_for "$daemon" has_status version || { cat "$work/daemon.log" >&2 && exit 1; }
}

stop_daemon() {
	kill "$daemon"
	wait "$daemon" || true
}

# A first job opens the device, which a service does once.
start_on_device() {
	start_daemon --device "$device"
	timeout "$row_seconds" "$perfectctl" add --wait ll 3 >/dev/null
}

# A job that was stopped must not run on beside the next.
print_service_row() {
	where=$device
	print_job_row "$1"
	[ "$status" -eq 0 ] || { stop_daemon && start_on_device; }
}

daemon_job() {
	[ "$kind" != verify ] || return 0
	measure "$daemon" "$perfectctl" "${format[@]}" add --wait --file "$work/job"
	print_service_row daemon
}

survey_daemon() {
	start_on_device
	each_job daemon_job
	stop_daemon
}

# A line leaves the queue once its results are written.
workdir_job() {
	write_work_lines >"$work/gimps/lines"
	[ -s "$work/gimps/lines" ] || return 0
	# shellcheck disable=SC2016
	measure "$daemon" sh -c 'cd "$0" && mv lines worktodo.add &&
		while [ -e worktodo.add ] || [ -s worktodo.txt ]; do sleep 0.01; done && cat results.json.txt' "$work/gimps"
	rm -f "$work/gimps/results.json.txt"
	print_service_row workdir
}

survey_workdir() {
	start_on_device
	each_job workdir_job
	stop_daemon
}

# time_command COMMAND P: on a store that job 1 has filled from the exponent P on, and job 2 with a prime.
time_command() {
	local arguments=() output=$work/out
	case $1 in
	show) arguments=("$2") ;;
	output) arguments=(1) ;;
	perfect) arguments=(521) ;;
	report) output=$work/$size.html arguments=("$output") ;;
	backup | import) arguments=("$work/copy") ;;
	add) arguments=(search 2..10G) ;;
	remove) arguments=(3) ;;
	esac
	measure "$daemon" "$perfectctl" "$1" "${arguments[@]}"
	print_command_row "$1" "$output"
}

# The sizes are those of the store: about 10, 10,000 and 100,000 exponents. No device is needed.
survey_ctl() {
	local -A widths=([tiny]=200 [usual]=190000 [large]=1900000)
	local first command
	first=$(draw_prime ctl 100000000 200000000)
	for size in $sizes; do
		[ $SECONDS -lt "$survey_seconds" ] || return 0
		rm -rf "$work/copy"
		start_daemon --backend gmp
		"$perfectctl" add --wait --found factor "$first..$((first + widths[$size]))" k=1..16 >/dev/null
		"$perfectctl" add --wait ll 521 >/dev/null
		for command in "${COMMANDS[@]}"; do
			time_command "$command" "$first"
		done
		stop_daemon
	done
}

for word in "${words[@]}"; do
	is_among "$word" "${INTERFACES[@]}" "${SIZES[@]}" "${KINDS[@]}" "${EXTRA_KINDS[@]}" ||
		{ echo "survey.sh: no row named $word" >&2 && exit 2; }
done
device_name=$("$perfectd" --json devices | sed -n "s/.*\"name\":\"\([^\"]*\)\",\"kind\":\"$device\".*/\1/p" | head -n 1)
[ -n "$device_name" ] || { echo "survey.sh: there is no $device" >&2 && exit 2; }
sizes=$(chosen ${#SIZES[@]} "${SIZES[@]}")
kinds=$(chosen ${#KINDS[@]} "${KINDS[@]}" "${EXTRA_KINDS[@]}")

echo "SEED=$seed; $device: $device_name; $(nproc) host cores; $("$perfectd" --version)"
start_meter
for interface in $(chosen ${#INTERFACES[@]} "${INTERFACES[@]}"); do
	[ $SECONDS -ge "$survey_seconds" ] || "survey_$interface"
done
echo "$rows rows in $SECONDS s, of which $failures failed"
[ $SECONDS -lt "$survey_seconds" ] || echo "SURVEY_SECONDS cut the survey short"
[ "$failures" -eq 0 ]
