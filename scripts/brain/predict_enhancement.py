from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.segmenters.prediction import predict_enhancement

    run(predict_enhancement)
