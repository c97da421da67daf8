wildcard_constraints:
    study=EVERY,


rule calibrate:
    input:
        store=batches_of("test", "inputs", "scores", "measures/{method}"),
        manifest="results/{study}/models/manifest.json",
        models=from_study(lambda study, w: in_models(guard_files(study.settings, w.method))),
    output:
        thresholds="results/{study}/guard/{method}/thresholds.json",
        for_models="results/{study}/models/thresholds/{method}.json",
    log:
        "results/{study}/logs/calibrate-{method}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        cases=cases_of("test"),
        settings=setting("guard"),
        method="{method}",
        members=member_weights,
        slices=from_study(lambda study, w: getattr(study.settings, "slices", None)),
        image=lambda w: w.method != NO_IMAGE,
    script:
        "../scripts/calibrate.py"


rule guard_maps:
    input:
        "results/{study}/guard/{method}/thresholds.json",
        store=map_inputs,
    output:
        touch("results/{study}/work/written/maps-{method}/{cohort}"),
    log:
        "results/{study}/logs/maps-{method}-{cohort}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        cases=cases_of("{cohort}"),
        calibrated_on=lambda w: [] if w.cohort == "test" else cases_of("test")(w),
        settings=setting("guard"),
        files=files_of(map_folder, cases_of("{cohort}")),
    script:
        "../scripts/guard_maps.py"
