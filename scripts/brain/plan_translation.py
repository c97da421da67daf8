from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.translation.planning import plan_translation

    run(plan_translation)
