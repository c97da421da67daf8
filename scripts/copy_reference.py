from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.data.method_images import copy_reference

    run(copy_reference)
