from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.preprocessing import preprocess_inputs

    run(preprocess_inputs)
