from virtual_contrast.cli.jobs import run_job
from virtual_contrast.study.manifest import write_manifest

run_job(write_manifest, globals()["snakemake"])
