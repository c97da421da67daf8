from virtual_contrast.cli.jobs import run_job
from virtual_contrast.data.phantoms import write_phantoms

run_job(write_phantoms, globals()["snakemake"])
