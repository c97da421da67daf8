from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.edls.baselines import train_baseline

    run(train_baseline)
