# Targets that stop at a stage.


rule preprocess:
    input:
        expand("results/{study}/cases.csv", study=STUDIES),
        [folders(s, {*s.groups.values()}, "inputs", "targets") for s in STUDIES.values()],


rule priors:
    input:
        rules.preprocess.input,
        [
            folders(study, {*study.groups.values()}, "prior")
            for study in STUDIES.values()
            if study.settings.masks
        ],


rule models:
    input:
        [
            f"results/{name}/models/{file}"
            for name, study in STUDIES.items()
            for file in ["card.json", *study_files(study.settings)]
        ],


rule images:
    input:
        expand("results/{study}/{file}", study=STUDIES, file=["cases.csv", "models/card.json"]),
        [list(written(study, study.methods(), maps=False)) for study in STUDIES.values()],


rule guard:
    input:
        rules.models.input,
        rules.images.input,
        [list(written(study, study.methods())) for study in STUDIES.values()],
        [
            [
                f"results/{name}/guard/{m}/thresholds.json",
                f"results/{name}/models/thresholds/{m}.json",
            ]
            for name, study in STUDIES.items()
            for m in study.methods()
            if study.settings.masks
        ],


rule tables:
    input:
        rules.guard.input,
        [table_files(study) for study in STUDIES.values()],
