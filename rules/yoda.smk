rule train_yoda_base:
    input:
        store=batches_of("train", "inputs", "targets"),
    output:
        out=directory("results/{study}/work/snapshots/yoda-base"),
    log:
        "results/{study}/logs/train-yoda-base.log",
    priority: 1
    conda:
        "../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        mem_mb=setting("resources.memory_mb"),
        gpu=setting("resources.gpu"),
    params:
        code_of("train_yoda"),
        network=setting("yoda.network"),
        schedule=setting("yoda.base"),
        seed=seed_for("yoda-base"),
        scratch="results/{study}/work/checkpoints/yoda-base",
    script:
        "../scripts/train_yoda.py"


rule fine_tune_yoda:
    input:
        store=batches_of("train", "inputs", "targets", "prior"),
        base="results/{study}/work/snapshots/yoda-base",
    output:
        out=directory("results/{study}/work/snapshots/yoda"),
    log:
        "results/{study}/logs/train-yoda.log",
    priority: 1
    conda:
        "../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        mem_mb=setting("resources.memory_mb"),
        gpu=setting("resources.gpu"),
    params:
        code_of("train_yoda"),
        network=setting("yoda.network"),
        schedule=setting("yoda.fine_tuning"),
        guidance=setting("yoda.guidance"),
        seed=seed_for("yoda"),
        scratch="results/{study}/work/checkpoints/yoda",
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
        mem_mb=setting("resources.memory_mb"),
        gpu=setting("resources.gpu"),
    params:
        code_of("select_yoda"),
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
        mem_mb=setting("resources.memory_mb"),
        gpu=setting("resources.gpu"),
    params:
        code_of("predict_yoda"),
        flip=lambda w: not w.fast,
    script:
        "../scripts/predict_yoda.py"
