from virtual_contrast.brain.preprocessing import preprocess_inputs
from virtual_contrast.cli.jobs import run_job

run_job(preprocess_inputs, globals()["snakemake"])
