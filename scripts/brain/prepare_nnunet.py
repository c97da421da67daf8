from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.segmenters.preparation import prepare_segmenter

    run(prepare_segmenter)
