rule guard_curves:
    input:
        store=lambda w: batch_of("inputs", "targets", "score", *reading_of(w)),
    output:
        out=directory("results/{study}/work/curves/{method}/{batch}"),
    log:
        "results/{study}/logs/curves-{method}-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../scripts/guard_curves.py"


rule calibrate:
    input:
        store=batches_of("test", "inputs", "curves/{method}"),
        manifest="results/{study}/models/manifest.json",
        models=from_study(lambda study, w: models_behind(study, w.method)),
    output:
        thresholds=[
            "results/{study}/guard/{method}/thresholds.json",
            "results/{study}/models/thresholds/{method}.json",
        ],
    log:
        "results/{study}/logs/calibrate-{method}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        cases=cases_of("test"),
        settings=setting("guard"),
        members=member_weights,
        image=lambda w: w.method != NO_IMAGE,
    script:
        "../scripts/calibrate.py"


rule guard_maps:
    input:
        "results/{study}/guard/{method}/thresholds.json",
        store=lambda w: batches_of("test", "inputs", "score", "curves/{method}", *reading_of(w))(w),
    output:
        touch("results/{study}/work/written/maps-{method}"),
    log:
        "results/{study}/logs/maps-{method}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        cases=cases_of("test"),
        settings=setting("guard"),
        files=files_of(map_file, cases_of("test")),
    script:
        "../scripts/guard_maps.py"
