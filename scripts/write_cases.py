from virtual_contrast.cli.jobs import run_job
from virtual_contrast.data.sheets import write_sheet

run_job(write_sheet, globals()["snakemake"])
