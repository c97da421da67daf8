from virtual_contrast.brain.fusion import fuse
from virtual_contrast.cli.jobs import run_job

run_job(fuse, globals()["snakemake"])
