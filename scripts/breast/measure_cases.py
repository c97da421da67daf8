from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.scoring import measure_cases

    run(measure_cases)
