from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.yoda.training import train_yoda

    run(train_yoda)
