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


rule images:
    input:
        expand("results/{study}/cases.csv", study=STUDIES),
        [
            image_files(study, method, study.cases_of("test"))
            for study in STUDIES.values()
            for method in study.image_methods
        ],


rule guard:
    input:
        rules.images.input,
        [
            [
                f"results/{name}/guard/{method}/thresholds.json",
                f"results/{name}/models/thresholds/{method}.json",
                map_files(study, method),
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
