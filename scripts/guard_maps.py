from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.guard.held_out import write_maps

    run(write_maps)
