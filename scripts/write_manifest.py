from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.study.manifest import write_manifest

    run(write_manifest)
