from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.hybrid.regression import train_unet

    run(train_unet)
