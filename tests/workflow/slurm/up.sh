#!/usr/bin/env bash
# Starts a real SLURM of two nodes in the new folder $1, whose path must be short: it holds sockets.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
# The daemons live in a network namespace with only loopback, so jobs have no network either.
# Put $1/bin first on PATH to use it, and stop it with down.sh.
set -euo pipefail
root=$1
namespace=identiflow-$(basename "$root")
mkdir -p "$root"/{bin,run,log,state,spool/{one,two}}
chmod 755 "$root" "$root/run"
ip netns add "$namespace"
ip -n "$namespace" link set lo up
ip -n "$namespace" addr add 127.0.0.2/8 dev lo # glibc does not count 127.0.0.1 as an address

# Snakemake drops SLURM_CONF before it calls srun, so each client gets a shim that sets it again.
for program in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun sshare slurmctld slurmd; do
    cat >"$root/bin/$program" <<END
#!/bin/sh
export SLURM_CONF=$root/slurm.conf
exec nsenter --net=/run/netns/$namespace $(PATH=/usr/bin:/usr/sbin command -v "$program") "\$@"
END
    chmod +x "$root/bin/$program"
done

# Snakemake waits 10 s longer after each look at its jobs that finds none finished, which would be
# most of the tests' time. So the squeue that it calls answers once they have ended, or after 30 s.
mv "$root/bin/squeue" "$root/bin/squeue-now"
cat >"$root/bin/squeue" <<END
#!/bin/sh
case "\$*" in *--states=all*--name*)
    for _ in \$(seq 100); do
        [ -z "\$("$root/bin/squeue-now" "\$@" --states=pending,running,completing)" ] && break
        sleep 0.3
    done
esac
exec "$root/bin/squeue-now" "\$@"
END
chmod +x "$root/bin/squeue"

cat >"$root/slurm.conf" <<END
ClusterName=toy
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
SlurmdUser=root
AuthType=auth/munge
AuthInfo=socket=$root/run/munge.sock
StateSaveLocation=$root/state
SlurmdSpoolDir=$root/spool/%n
SlurmctldPidFile=$root/run/slurmctld.pid
SlurmdPidFile=$root/run/slurmd-%n.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$root/log/jobs.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
KillWait=2
ReturnToService=2
NodeName=one NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17001 CPUs=2 RealMemory=16000
NodeName=two NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17002 CPUs=2 RealMemory=16000
PartitionName=debug Nodes=ALL Default=YES MaxTime=600 State=UP
PartitionName=long Nodes=ALL MaxTime=1-12 State=UP
PartitionName=short Nodes=ALL MaxTime=5 State=UP
END

start() { setsid "$@" </dev/null >>"$root/log/$(basename "$1").out" 2>&1 & }
await() {
    for _ in $(seq 150); do "$@" >/dev/null 2>&1 && return; sleep 0.2; done
    echo "timed out: $*; see $root/log" >&2
    return 1
}
idle() { [ "$("$root/bin/sinfo" -h -p debug -o %T)" = idle ]; }

(umask 077; head -c 128 /dev/urandom >"$root/munge.key")
start nsenter --net="/run/netns/$namespace" munged --foreground --key-file="$root/munge.key" \
    --socket="$root/run/munge.sock" --pid-file="$root/run/munged.pid" \
    --seed-file="$root/state/munge.seed" --origin=127.0.0.1
await munge --no-input --socket="$root/run/munge.sock"
start "$root/bin/slurmctld" -D
start "$root/bin/slurmd" -D -N one
start "$root/bin/slurmd" -D -N two
await idle
