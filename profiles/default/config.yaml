# Snakemake applies this profile to every run. Options on the command line override it.
use-conda: true
conda-prefix: ~/.cache/virtual-contrast/envs
cores: all
scheduler: greedy
show-failed-logs: true
# Not `code`, which follows a script's date and misses the library. Rules hash their own code.
rerun-triggers: [mtime, params, input, software-env]
