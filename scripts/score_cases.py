from virtual_contrast.brain.scoring import score_cases
from virtual_contrast.cli.jobs import run_job

run_job(score_cases, globals()["snakemake"])
