# Each rule asks for its own threads, memory, time and GPU, from the study's `resources`.
executor: slurm
jobs: 50
# Over all jobs. Snakemake also caps each job's threads at this.
cores: 400
# A job that reaches its time limit is submitted again, and resumes.
retries: 9
keep-going: true
# Seconds for which a shared file system may hide a finished job's files.
latency-wait: 60
