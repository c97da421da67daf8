wildcard_constraints:
    study=TRAINED_BREASTS,


rule train_localiser:
    input:
        store=batches_of("train", "inputs", "targets"),
        validation=batches_of("val", "inputs", "targets"),
    output:
        model="results/{study}/models/prior/fold_{fold}.pt",
        curve="results/{study}/work/losses/prior-{fold}.csv",
    log:
        "results/{study}/logs/train-prior-{fold}.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        folds=from_study(lambda study, w: study.folds),
        fold="{fold}",
        network=setting("prior.network"),
        schedule=setting("prior.training"),
        seed=seed_for("prior-{fold}"),
    script:
        "../../scripts/breast/train_localiser.py"


rule prepare_breast_reader:
    input:
        store=batches_of("train", "inputs", "targets"),
    output:
        "results/{study}/work/plans/reader/dataset.json",
        plans=plans_of("reader"),
        out=directory("results/{study}/work/nnunet/reader"),
    log:
        "results/{study}/logs/prepare-reader.log",
    priority: 1
    conda:
        "../../envs/nnunet.yaml"
    resources:
        **PLAIN,
    params:
        network=setting("reader.network"),
    script:
        "../../scripts/breast/prepare_reader.py"


rule describe_breast_models:
    """Copies, so that losing one of them retrains nothing."""
    input:
        sources=[f"{PLANS}/{file}" for file in descriptions("breast")],
    output:
        copies=[f"{MODELS}/{file}" for file in descriptions("breast")],
    log:
        "results/{study}/logs/describe-models.log",
    localrule: True
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/copy_files.py"
