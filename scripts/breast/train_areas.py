from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.edls.stages import train_areas

    run(train_areas)
