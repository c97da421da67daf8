rule derive_scores:
    input:
        store=batch_of("inputs", "score", "prior"),
    output:
        out=directory("results/{study}/work/scores/{batch}"),
    log:
        "results/{study}/logs/scores-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../scripts/derive_scores.py"


rule calibrate:
    input:
        store=batches_of("test", "inputs", "scores", "measures/{method}"),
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
        members=lambda w: member_weights(w) or {w.method: 1},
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
        files=files_of(map_file, cases_of("{cohort}")),
    script:
        "../scripts/guard_maps.py"


rule fade_phantoms:
    input:
        spacing="results/{study}/work/plans/spacing.json",
        prior_plans=plans_of("prior"),
        prior=from_study(lambda study, w: prior_checkpoints(study, fast=False)),
        score_plans=plans_of("score"),
        score=checkpoint_of("score"),
    output:
        out=directory("results/{study}/work/fading"),
    log:
        "results/{study}/logs/fading.log",
    conda:
        "../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        fading=setting("fading"),
        seed=seed_for("fading"),
    script:
        "../scripts/measure_fading.py"


rule alarm_power:
    input:
        fading="results/{study}/work/fading",
    output:
        table="results/{study}/tables/alarm_power.csv",
    log:
        "results/{study}/logs/alarm-power.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        settings=setting("guard"),
        seed=seed_for("draws"),
    script:
        "../scripts/write_alarm_power.py"
