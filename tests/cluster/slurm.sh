#!/bin/bash
# The sbatch script under a real Slurm of one node. Needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
# shellcheck source=../service/isolated.sh
. "$(dirname "$0")/../service/isolated.sh"
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

job=(factor 601983997 bits=61..62 all)

# The four "GPUs" are harmless device nodes, so that Slurm has something to assign.
start_slurm() {
	export SLURM_CONF=$PWD/slurm.conf
	mkdir controller spool
	chmod 755 .
	cat >slurm.conf <<-CONF
		ClusterName=test
		SlurmctldHost=localhost(127.0.0.1)
		CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
		SlurmUser=root
		AuthInfo=socket=$PWD/munge.socket,cred_expire=10
		StateSaveLocation=$PWD/controller
		SlurmdSpoolDir=$PWD/spool
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerParameters=sched_interval=1,batch_sched_delay=0
		SlurmdParameters=config_overrides
		PreemptType=preempt/partition_prio
		PreemptMode=REQUEUE
		GresTypes=gpu
		NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:4
		PartitionName=main Nodes=localhost Default=YES PriorityTier=1
		PartitionName=urgent Nodes=localhost PriorityTier=2
	CONF
	printf 'Name=gpu File=/dev/%s\n' null zero full urandom >gres.conf
	mungekey --create --keyfile munge.key
	munged --foreground --force --key-file munge.key --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" \
		--seed-file "$PWD/munge.seed" 2>>daemon.log &
	eventually test -S munge.socket
	slurmctld -D 2>>daemon.log &
	slurmd -D -N localhost 2>>daemon.log &
	eventually is_idle
}

is_idle() { [ "$(sinfo --noheader --partition main --format %T)" == idle ]; }
is_over() { is_idle && [ -z "$(squeue --noheader)" ]; }
has_run() { grep "^shard $1/4 .* restart $2" "log-$1"; }
has_progressed_again() { sed -n '/restart 1/,$p' "log-$1" | grep %; }

# The pid of a shard's perfectd, among this test's own processes.
pid_of() { pgrep --full "^perfectd .* --shard $1/4"; }

submit() {
	echo 'checkpoint_seconds = 0.2;' >shard.conf
	PERFECTD_OPTIONS="--backend gmp --config shard.conf" PERFECTD_SAVE_SECONDS=1 TMPDIR=$PWD \
		sbatch --parsable --array=0-3 --output log-%a "$abs_top_srcdir/slurm/perfectd.sbatch" results "$@"
}

interrupted_shards_merge_to_the_whole() {
	local array
	start_slurm
	array=$(submit "${job[@]}")
	for shard in 0 1 2 3; do eventually test -f "results/shard-$shard/data.mdb"; done
	assert_eq "0 1 2 3" "$(sed -n 's/.* GPU \([0-9]\),.*/\1/p' log-? | sort | xargs)"

	echo "Shard 0 gets the signal of its time limit, 1 is killed, and 2 dies with its script, as with its node."
	scancel --batch --signal=USR1 "${array}_0"
	kill -KILL "$(pid_of 1)"
	kill -KILL "$(ps -o ppid= -p "$(pid_of 2)" | xargs)" "$(pid_of 2)"
	eventually scontrol requeue "${array}_2"
	for shard in 0 1 2; do eventually has_run $shard 1; done
	eventually is_over

	start_daemon
	assert_exit 0 "sources: 4, new records: 4, with nothing new: 0, gaps: 0" perfectctl import results
	perfectctl pause >/dev/null
	assert_eq "$(perfectd --json run "${job[@]}" 2>/dev/null | essentials)" \
		"$(timeout 200 perfectctl --json add --wait "${job[@]}" | essentials)"
}

a_preempted_array_goes_on_and_a_cancelled_one_does_not() {
	local array before
	start_slurm
	array=$(submit factor 140000041 bits=76..77)
	for shard in 0 1 2 3; do eventually grep "%" "log-$shard"; done
	sbatch --wait --partition urgent --ntasks 4 --output /dev/null --wrap true >/dev/null
	start_daemon
	perfectctl import results >/dev/null
	before=$(perfectctl results)
	for shard in 0 1 2 3; do eventually has_progressed_again $shard; done
	scancel "$array"
	eventually is_over
	assert_exit 0 "shard: 3/4 is unfinished" perfectctl import results
	assert_eq "" "$(perfectctl results | grep -Fx "$before" || true)"
	assert_eq 4 "$(perfectctl results | wc -l)"
}

run_cases interrupted_shards_merge_to_the_whole a_preempted_array_goes_on_and_a_cancelled_one_does_not
