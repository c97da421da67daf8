from virtual_contrast.brain.translation.planning import plan_translation
from virtual_contrast.cli.jobs import run_job

run_job(plan_translation, globals()["snakemake"])
