rule guard_curves:
    input:
        store=lambda w: batch_of("inputs", "targets", "score", *reading_of(w)),
    output:
        out=directory("results/{study}/work/curves/{method}/{batch}"),
    log:
        "results/{study}/logs/curves-{method}-{batch}.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=MEMORY_MB,
        gpu=0,
    params:
        code_of("guard_curves"),
    script:
        "../scripts/guard_curves.py"


rule calibrate:
    input:
        store=batches_of("test", "inputs", "curves/{method}"),
        manifest="results/{study}/models/manifest.json",
        models=models_behind,
    output:
        thresholds=[
            "results/{study}/guard/{method}/thresholds.json",
            "results/{study}/models/thresholds/{method}.json",
        ],
    log:
        "results/{study}/logs/calibrate-{method}.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=MEMORY_MB,
        gpu=0,
    params:
        code_of("calibrate"),
        cases=cases_of("test"),
        settings=setting("guard"),
        members=member_weights,
        image=lambda w: w.method != NO_IMAGE,
    script:
        "../scripts/calibrate.py"


# Outputs cannot depend on wildcards, so each study has a rule that names its cases.
for study in STUDIES.values():

    rule:
        name:
            f"guard_maps_{study.name}"
        input:
            f"results/{study.name}/guard/{{method}}/thresholds.json",
            store=map_inputs(study),
        output:
            maps=map_files(study, "{method}"),
        log:
            f"results/{study.name}/logs/maps-{{method}}.log",
        conda:
            "../envs/core.yaml"
        threads: 1
        resources:
            mem_mb=MEMORY_MB,
            gpu=0,
        params:
            code_of("guard_maps"),
            cases=study.cases_of("test"),
            settings=study.settings.guard.model_dump(),
        script:
            "../scripts/guard_maps.py"
