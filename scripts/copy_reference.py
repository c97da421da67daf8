from virtual_contrast.brain.results import copy_reference
from virtual_contrast.cli.jobs import run_job

run_job(copy_reference, globals()["snakemake"])
