from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.data.phantoms.brain import write_phantoms

    run(write_phantoms)
