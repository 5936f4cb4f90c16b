#!/bin/bash
# Usage: sbatch --array=0-LAST perfectd.sbatch DIR JOB...
#
# Runs one shard of JOB in each task of the array, and leaves its store in DIR/shard-I, on a file system that all the
# nodes share. Afterwards: perfectctl import DIR. Submitting the same command again finishes what is left.
#
# PERFECTD_OPTIONS        for perfectd; the default is "--device gpu"
# PERFECTD_SAVE_SECONDS   between copies to DIR, and so the most that a dead node costs; the default is 1800
# TMPDIR                  must be on the node's own disk
#
#SBATCH --job-name=perfectd
#SBATCH --gres=gpu:1
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if [[ $# -lt 2 || ${SLURM_ARRAY_TASK_MIN:-} != 0 ]]; then
	echo "Usage: sbatch --array=0-LAST perfectd.sbatch DIR JOB..." >&2
	exit 2
fi

shard=$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT
task=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
saved=$1/shard-$SLURM_ARRAY_TASK_ID
hidden=$1/.shard-$SLURM_ARRAY_TASK_ID
save_seconds=${PERFECTD_SAVE_SECONDS:-1800}
# Slurm hides the other cards through cgroups, CUDA_VISIBLE_DEVICES and its like, so "gpu" is the one that it assigned.
read -ra options <<<"${PERFECTD_OPTIONS---device gpu}"

# LMDB is not safe on network file systems, so the store lives on the node, and only copies of it go to DIR.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A copy is whole once it has the name .new. Whoever comes next can finish putting it in place.
settle() {
	if [ -d "$hidden.new" ]; then
		rm -rf "$saved"
		mv "$hidden.new" "$saved"
	fi
	rm -rf "$hidden".new.partial*
}

save_while_running() {
	perfectctl --socket "$scratch/socket" backup "$hidden.new" >/dev/null || true
	settle
}

save_at_end() {
	[ -f "$scratch/state/data.mdb" ] || return 0
	cp -a "$scratch/state" "$hidden.new.partial"
	sync --file-system "$hidden.new.partial"
	mv "$hidden.new.partial" "$hidden.new"
	settle
}

# After scancel, which sends the same signal as preemption, the task must not come back.
wants_requeue() {
	case $signal in
	USR1) true ;;
	TERM) [[ $(scontrol show job "$task") == *" PreemptTime="[0-9]* ]] ;;
	*) [ "$status" -gt 128 ] && echo "$status" >>"$hidden.kills" && [ "$(wc -l <"$hidden.kills")" -le 3 ] ;;
	esac
}

signal=""
trap 'signal=USR1' USR1
trap 'signal=TERM' TERM
mkdir -p "$1"
settle
[ ! -d "$saved" ] || cp -a "$saved" "$scratch/state"
echo "shard $shard on $HOSTNAME, GPU ${SLURM_JOB_GPUS:-none}, restart ${SLURM_RESTART_COUNT:-0}"

perfectd "${options[@]}" --state-dir "$scratch/state" --socket "$scratch/socket" run --found --shard "$shard" "${@:2}" &
pid=$!
next_save=$((SECONDS + save_seconds))
while kill -0 $pid 2>/dev/null; do
	if [ -n "$signal" ]; then
		kill -TERM $pid 2>/dev/null || true
	elif [ $SECONDS -ge $next_save ]; then
		save_while_running
		next_save=$((SECONDS + save_seconds))
	fi
	sleep 0.5 || true
done
status=0
wait $pid || status=$?

# From here on a signal must not cut the copy short, and the shell's children inherit that.
trap '' USR1 TERM
save_at_end
[ "$status" -gt 128 ] || rm -f "$hidden.kills"
if wants_requeue; then
	echo "shard $shard is saved, and goes back into the queue"
	scontrol requeue "$task"
fi
exit "$status"
