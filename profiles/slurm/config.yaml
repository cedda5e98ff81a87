# The account, partition, time and memory are set under `resources` in your own config.

executor: slurm
jobs: 500
local-cores: 2
# With sacct, a cancelled job is never noticed, and a cluster without accounting hangs.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
# By this a later run knows the jobs that a killed one has left.
slurm-jobname-prefix: identiflow
# Each retry doubles a job's time and memory. A fault that neither can cure is not retried.
retries: 2
latency-wait: 60
# Tells the workflow to give each task a job of its own.
set-scatter:
  cluster_jobs: 1
