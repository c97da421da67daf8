from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.segmenters.prediction import predict_priors

    run(predict_priors)
