from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.guard_scores import derive_scores

    run(derive_scores)
