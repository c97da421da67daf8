from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.yoda.prediction import select_yoda

    run(select_yoda)
