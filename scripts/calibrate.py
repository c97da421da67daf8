from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.guard.held_out import calibrate_study

    run(calibrate_study)
