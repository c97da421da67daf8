# Targets that stop at a stage.


rule preprocess:
    input:
        expand("results/{study}/cases.csv", study=STUDIES),
        [
            folder.format(study=name, batch=batch)
            for name, study in STUDIES.items()
            for batch in study.batches
            for folder in batch_of("inputs", "targets")
        ],


rule priors:
    input:
        rules.preprocess.input,
        [
            f"results/{name}/work/prior/{batch}"
            for name, study in STUDIES.items()
            for batch in study.batches
        ],


rule models:
    input:
        expand(f"{MODELS}/{{file}}", study=STUDIES, file=[*DESCRIPTIONS, "manifest.json"]),
        [
            file.format(study=name)
            for name, study in STUDIES.items()
            for method in study.methods
            for file in models_behind(study, method)
        ],


rule images:
    input:
        expand("results/{study}/cases.csv", study=STUDIES),
        [
            f"results/{name}/work/written/images-{method}/{batch}"
            for name, study in STUDIES.items()
            for method in study.image_methods
            for batch in study.batches_of("test")
        ],


rule guard:
    input:
        rules.models.input,
        rules.images.input,
        [
            [
                f"results/{name}/guard/{method}/thresholds.json",
                f"results/{name}/models/thresholds/{method}.json",
                f"results/{name}/work/written/maps-{method}",
            ]
            for name, study in STUDIES.items()
            for method in study.methods
        ],


rule tables:
    input:
        rules.guard.input,
        expand(
            "results/{study}/tables/{table}.csv",
            study=STUDIES,
            table=["cases", "summary", "losses"],
        ),
