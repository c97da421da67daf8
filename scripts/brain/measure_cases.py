from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.scoring import measure_cases

    run(measure_cases)
