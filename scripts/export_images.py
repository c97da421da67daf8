from virtual_contrast.brain.results import export_images
from virtual_contrast.cli.jobs import run_job

run_job(export_images, globals()["snakemake"])
