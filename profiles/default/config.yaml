# Snakemake applies this profile to every run. Options on the command line override it.
use-conda: true
conda-prefix: ~/.cache/virtual-contrast/envs
scheduler: greedy
show-failed-logs: true
# Code and environments are params (cli/reruns.py): Snakemake's own triggers follow a script's
# date, miss the library, and change with --conda-prefix.
rerun-triggers: [mtime, params, input]
# So that the same command carries on after a kill. Each study has a lock of its own.
rerun-incomplete: true
nolock: true
