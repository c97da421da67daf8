from virtual_contrast.brain.translation.training import train_translation
from virtual_contrast.cli.jobs import run_job

run_job(train_translation, globals()["snakemake"])
