rule plan_translation:
    input:
        store=batches_of("train", "inputs"),
    output:
        plan="results/{study}/work/translation-plan.json",
    log:
        "results/{study}/logs/plan-translation.log",
    priority: 1
    conda:
        "../envs/translation.yaml"
    resources:
        **PLAIN,
    params:
        network=setting("translation.network"),
    script:
        "../scripts/plan_translation.py"


rule train_translation_base:
    input:
        store=batches_of("train", "inputs", "targets"),
        plan="results/{study}/work/translation-plan.json",
    output:
        out=directory("results/{study}/work/snapshots/translation-base"),
        curve="results/{study}/work/losses/translation-base.csv",
    log:
        "results/{study}/logs/train-translation-base.log",
    priority: 1
    conda:
        "../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        schedule=setting("translation.base"),
        seed=seed_for("translation-base"),
    script:
        "../scripts/train_translation.py"


rule fine_tune_translation:
    input:
        store=batches_of("train", "inputs", "targets", "prior"),
        plan="results/{study}/work/translation-plan.json",
        base="results/{study}/work/snapshots/translation-base",
    output:
        out=directory("results/{study}/work/snapshots/translation-{run}"),
        curve="results/{study}/work/losses/translation-{run}.csv",
    log:
        "results/{study}/logs/train-translation-{run}.log",
    priority: 1
    conda:
        "../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        schedule=setting("translation.fine_tuning"),
        guidance=setting("translation.guidance"),
        seed=seed_for("translation-{run}"),
    script:
        "../scripts/train_translation.py"


rule select_translation:
    input:
        store=batches_of("val", "inputs", "targets", "prior"),
        snapshots="results/{study}/work/snapshots/translation-{run}",
    output:
        model="results/{study}/models/translation-{run}.pt",
    log:
        "results/{study}/logs/select-translation-{run}.log",
    conda:
        "../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        tile_steps=setting("translation.tile_steps"),
    script:
        "../scripts/select_translation.py"


rule predict_translation:
    input:
        store=batch_of("inputs", "prior"),
        model="results/{study}/models/translation-{run}.pt",
    output:
        out=directory("results/{study}/work/members/translation-{run}/{batch}"),
    log:
        "results/{study}/logs/translation-{run}-{batch}.log",
    conda:
        "../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    script:
        "../scripts/predict_translation.py"
