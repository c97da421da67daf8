from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.preprocessing import choose_spacing

    run(choose_spacing)
