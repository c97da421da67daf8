from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.data.sheets import write_sheet

    run(write_sheet)
