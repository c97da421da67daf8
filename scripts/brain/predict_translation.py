from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.brain.translation.prediction import predict_translation

    run(predict_translation)
