# A SLURM cluster with a shared file system. Needs `pip install ".[slurm]"`.
# Copy this folder to name your account and partition, and pass the copy to --profile.
executor: slurm
jobs: 200
latency-wait: 60
retries: 1 # a retry asks for twice the memory and time
default-resources:
  mem_mb: 500
  runtime: 5
  # slurm_account: my-account
  # slurm_partition: my-partition
group-components: # short jobs, this many shards to one submission
  frontend: 2
  statistics: 4
