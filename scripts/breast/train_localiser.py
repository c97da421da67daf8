from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.localisers import train_localiser

    run(train_localiser)
