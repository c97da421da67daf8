wildcard_constraints:
    study=TRAINED_BRAINS,


rule train_yoda_base:
    input:
        store=batches_of("train", "inputs", "targets"),
    output:
        out=directory("results/{study}/work/snapshots/yoda-base"),
        curve="results/{study}/work/losses/yoda-base.csv",
    log:
        "results/{study}/logs/train-yoda-base.log",
    priority: 2
    conda:
        "../../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        network=setting("yoda.network"),
        schedule=setting("yoda.base"),
        seed=seed_for("yoda-base"),
    script:
        "../../scripts/brain/train_yoda.py"


rule fine_tune_yoda:
    input:
        store=learned_from("train", "yoda{variant}"),
        base="results/{study}/work/snapshots/yoda-base",
    output:
        out=directory("results/{study}/work/snapshots/yoda{variant}"),
        curve="results/{study}/work/losses/yoda{variant}.csv",
    log:
        "results/{study}/logs/train-yoda{variant}.log",
    priority: 2
    conda:
        "../../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        network=setting("yoda.network"),
        schedule=setting("yoda.fine_tuning"),
        guidance=setting("yoda.guidance"),
        seed=seed_for("yoda{variant}"),
    script:
        "../../scripts/brain/train_yoda.py"


rule select_yoda:
    input:
        store=learned_from("val", "{member}"),
        snapshots="results/{study}/work/snapshots/{member}",
    output:
        model="results/{study}/models/{member}.pt",
    log:
        "results/{study}/logs/select-{member}.log",
    wildcard_constraints:
        member=YODAS,
    priority: 2
    conda:
        "../../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    script:
        "../../scripts/brain/select_yoda.py"
