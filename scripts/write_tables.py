from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.evaluation.tables import write_tables

    run(write_tables)
