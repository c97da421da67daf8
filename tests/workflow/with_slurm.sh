#!/usr/bin/env bash
# Usage: with_slurm.sh FOLDER COMMAND...
# Runs a command on a real one-node Slurm with two stand-in GPUs, and lists its jobs in FOLDER/jobs.
# All of it lives in namespaces of its own: it has no network but loopback, changes nothing on the
# machine, and ends with the command. Needs root, and Debian's slurm-wlm and munge.
set -euo pipefail
if (($$ != 1)); then
    exec unshare --net --uts --mount-proc --pid --fork --kill-child "$0" "$@"
fi
folder=$1
shift

hostname localhost
ip link set lo up
# Without an address besides 127.0.0.1, glibc resolves no name for Slurm.
ip address add 127.0.0.2/32 dev lo
# The job-step plugin drops SLURM_CONF, so the configuration must lie in its usual place.
mount -t tmpfs tmpfs /etc/slurm
mount -t tmpfs tmpfs /run
mkdir /run/munge /run/slurm

for index in 0 1; do
    mknod "/run/slurm/gpu$index" c 1 3
    echo "Name=gpu File=/run/slurm/gpu$index" >>/etc/slurm/gres.conf
done
cat >/etc/slurm/slurm.conf <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
GresTypes=gpu
MinJobAge=7200
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
EOF

mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd
timeout 60 bash -c 'until [[ $(sinfo --noheader --format %T) == idle ]]; do sleep 1; done'

status=0
"$@" || status=$?
scontrol --oneliner show jobs >"$folder/jobs"
exit $status
