from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.evaluation.ranking import write_ranking

    run(write_ranking)
