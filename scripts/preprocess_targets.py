from virtual_contrast.brain.preprocessing import preprocess_targets
from virtual_contrast.cli.jobs import run_job

run_job(preprocess_targets, globals()["snakemake"])
