from virtual_contrast.cli.jobs import run_job
from virtual_contrast.evaluation.tables import write_tables

run_job(write_tables, globals()["snakemake"])
