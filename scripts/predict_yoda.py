from virtual_contrast.brain.yoda.prediction import predict_yoda
from virtual_contrast.cli.jobs import run_job

run_job(predict_yoda, globals()["snakemake"])
