from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.synthesis import synthesise_cases

    run(synthesise_cases)
