#!/usr/bin/env bash
# Run the demo on a real one-node SLURM, and check that it gives the local run's results.
#
#   sudo scripts/demo_on_slurm.sh SCRATCH_DIR [more arguments for `earmark demo`]
#
# Needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2, and `earmark` with its slurm
# extra on the PATH. The cluster lives in namespaces of its own: it has only a loopback network,
# leaves the machine's SLURM files alone, and ends with this script.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --net --mount --pid --uts --fork --mount-proc --kill-child "$BASH" "$0" "$@"
fi
mkdir -p "$1"
scratch=$(realpath "$1")
shift

ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, the C library resolves no IPv4 address
hostname localhost
mount -t tmpfs tmpfs /etc/slurm
mount -t tmpfs tmpfs /run
mkdir -p /run/munge /run/slurm/{state,spool}
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=demo
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MpiDefault=none
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=all Nodes=localhost Default=YES
CONF
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd -N localhost
trap 'scontrol shutdown' EXIT
timeout 60 sh -c 'until sinfo --noheader --states idle | grep -q idle; do sleep 1; done'

# This cluster keeps no accounts.
earmark demo -o "$scratch/slurm" --profile slurm "$@" -- --slurm-no-account \
    --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 \
    --seconds-between-status-checks 2
earmark demo -o "$scratch/local" "$@"
echo "SLURM ran $(grep -c '_job_complete: .* done' "$scratch/slurmctld.log") jobs."
for table in devices/clusters.csv voices/groups.csv; do
    cmp "$scratch"/{slurm,local}/$table
done
echo "The results are the same."
