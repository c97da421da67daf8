from virtual_contrast.brain.translation.prediction import select_translation
from virtual_contrast.cli.jobs import run_job

run_job(select_translation, globals()["snakemake"])
