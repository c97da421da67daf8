from virtual_contrast.cli.jobs import run_job
from virtual_contrast.guard.held_out import calibrate_study

run_job(calibrate_study, globals()["snakemake"])
