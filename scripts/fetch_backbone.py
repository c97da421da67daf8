from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.evaluation.perception import fetch_backbone

    run(fetch_backbone)
