from virtual_contrast.cli.jobs import run_job
from virtual_contrast.guard.held_out import write_maps

run_job(write_maps, globals()["snakemake"])
