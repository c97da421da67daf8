from virtual_contrast.cli.jobs import run_job
from virtual_contrast.learning.nnunet.training import train_nnunet

run_job(train_nnunet, globals()["snakemake"])
