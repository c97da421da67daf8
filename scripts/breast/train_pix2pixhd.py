from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.hybrid.pix2pixhd import train_pix2pixhd

    run(train_pix2pixhd)
