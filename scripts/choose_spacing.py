from virtual_contrast.brain.preprocessing import choose_spacing
from virtual_contrast.cli.jobs import run_job

run_job(choose_spacing, globals()["snakemake"])
