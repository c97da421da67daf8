from virtual_contrast.brain.translation.prediction import predict_translation
from virtual_contrast.cli.jobs import run_job

run_job(predict_translation, globals()["snakemake"])
