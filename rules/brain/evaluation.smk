wildcard_constraints:
    study=BRAINS,


rule import_images:
    input:
        store=batch_of("inputs"),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/import-{method}-{batch}.log",
    wildcard_constraints:
        method=any_of(SYNTHESISERS),
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        lambda w: STUDIES.content(batch_cases(w), [re.escape(image_key(w.method))]),
        cases=batch_cases,
        key=lambda w: image_key(w.method),
        rescale=from_study(lambda study, w: study.settings.synthesisers[w.method].rescale),
    script:
        "../../scripts/brain/import_images.py"


rule measure:
    input:
        store=measure_inputs,
    output:
        out=directory("results/{study}/work/measures/{method}/{batch}"),
    log:
        "results/{study}/logs/measure-{method}-{batch}.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        tumour=source_setting("tumour"),
    script:
        "../../scripts/brain/measure_cases.py"


rule lpips:
    input:
        weights=lambda w: backbone_of(w)[0],
        store=batch_of("inputs", "targets", "images/{method}"),
    output:
        out=directory("results/{study}/work/lpips/{method}/{batch}"),
    log:
        "results/{study}/logs/lpips-{method}-{batch}.log",
    conda:
        "../../envs/perception.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    script:
        "../../scripts/brain/measure_lpips.py"


rule fade_phantoms:
    input:
        spacing="results/{study}/work/plans/spacing.json",
        prior_plans=plans_of("prior"),
        prior=from_study(lambda study, w: in_models(prior_files(study.settings))),
        score_plans=plans_of("score"),
        score=checkpoint_of("score"),
    output:
        out=directory("results/{study}/work/fading"),
    log:
        "results/{study}/logs/fading.log",
    priority: 1
    conda:
        "../../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        fading=setting("fading"),
        seed=seed_for("fading"),
    script:
        "../../scripts/brain/measure_fading.py"


rule alarm_power:
    input:
        fading="results/{study}/work/fading",
    output:
        table="results/{study}/tables/alarm_power.csv",
    log:
        "results/{study}/logs/alarm-power.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        settings=setting("guard"),
        seed=seed_for("draws"),
    script:
        "../../scripts/brain/write_alarm_power.py"
