from virtual_contrast.brain.yoda.training import train_yoda
from virtual_contrast.cli.jobs import run_job

run_job(train_yoda, globals()["snakemake"])
