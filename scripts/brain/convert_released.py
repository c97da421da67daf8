from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.released import convert_released

    run(convert_released)
