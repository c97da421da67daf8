from virtual_contrast.brain.segmenters.prediction import predict_enhancement
from virtual_contrast.cli.jobs import run_job

run_job(predict_enhancement, globals()["snakemake"])
