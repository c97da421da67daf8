from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.learning.nnunet.training import train_nnunet

    run(train_nnunet)
