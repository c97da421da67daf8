from virtual_contrast.cli.jobs import run_job
from virtual_contrast.report.page import write_report

run_job(write_report, globals()["snakemake"])
