from virtual_contrast.brain.yoda.prediction import select_yoda
from virtual_contrast.cli.jobs import run_job

run_job(select_yoda, globals()["snakemake"])
