from virtual_contrast.brain.segmenters.preparation import prepare_segmenter
from virtual_contrast.cli.jobs import run_job

run_job(prepare_segmenter, globals()["snakemake"])
