from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.evaluation.anova import write_anova

    run(write_anova)
