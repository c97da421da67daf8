from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.radiomics.cohort import measure_cohort

    run(measure_cohort)
