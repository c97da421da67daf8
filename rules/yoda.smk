rule train_yoda_base:
    input:
        store=batches_of("train", "inputs", "targets"),
    output:
        out=directory("results/{study}/work/snapshots/yoda-base"),
        curve="results/{study}/work/losses/yoda-base.csv",
    log:
        "results/{study}/logs/train-yoda-base.log",
    priority: 1
    conda:
        "../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        network=setting("yoda.network"),
        schedule=setting("yoda.base"),
        seed=seed_for("yoda-base"),
    script:
        "../scripts/train_yoda.py"


rule fine_tune_yoda:
    input:
        store=batches_of("train", "inputs", "targets", "prior"),
        base="results/{study}/work/snapshots/yoda-base",
    output:
        out=directory("results/{study}/work/snapshots/yoda"),
        curve="results/{study}/work/losses/yoda.csv",
    log:
        "results/{study}/logs/train-yoda.log",
    priority: 1
    conda:
        "../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        network=setting("yoda.network"),
        schedule=setting("yoda.fine_tuning"),
        guidance=setting("yoda.guidance"),
        seed=seed_for("yoda"),
    script:
        "../scripts/train_yoda.py"


rule select_yoda:
    input:
        store=batches_of("val", "inputs", "targets", "prior"),
        snapshots="results/{study}/work/snapshots/yoda",
    output:
        model="results/{study}/models/yoda.pt",
    log:
        "results/{study}/logs/select-yoda.log",
    conda:
        "../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    script:
        "../scripts/select_yoda.py"


rule predict_yoda:
    input:
        store=batch_of("inputs", "prior{fast}"),
        model="results/{study}/models/yoda.pt",
    output:
        out=directory("results/{study}/work/members/yoda{fast}/{batch}"),
    log:
        "results/{study}/logs/yoda{fast}-{batch}.log",
    conda:
        "../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        flip=lambda w: not w.fast,
    script:
        "../scripts/predict_yoda.py"
