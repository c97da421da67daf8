rule prepare_nnunet:
    input:
        store=batches_of("train", "inputs", "targets"),
    output:
        "results/{study}/work/plans/{role}/dataset.json",
        plans=plans_of("{role}"),
        out=directory("results/{study}/work/nnunet/{role}"),
    log:
        "results/{study}/logs/prepare-{role}.log",
    priority: 1
    conda:
        "../envs/nnunet.yaml"
    resources:
        **PLAIN,
    params:
        role="{role}",
        network=setting("{role}.network"),
        folds=from_study(lambda study, w: study.folds if w.role == "prior" else {}),
    script:
        "../scripts/prepare_nnunet.py"


rule train_nnunet:
    input:
        dataset="results/{study}/work/nnunet/{role}",
    output:
        checkpoint=checkpoint_of("{role}", "{fold}"),
        curve="results/{study}/work/losses/{role}-{fold}.csv",
    log:
        "results/{study}/logs/train-{role}-{fold}.log",
    priority: 1
    conda:
        "../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        fold=lambda w: "all" if w.fold == "second" else w.fold,
        schedule=setting("{role}.training"),
        seed=seed_for("{role}-{fold}"),
    script:
        "../scripts/train_nnunet.py"


rule predict_prior:
    """Out of fold for training cases. The fast prior is fold 0, without mirroring."""
    input:
        plans=plans_of("prior"),
        store=batch_of("inputs"),
        checkpoints=from_study(lambda study, w: prior_checkpoints(study, w.fast)),
    output:
        out=directory("results/{study}/work/prior{fast}/{batch}"),
    log:
        "results/{study}/logs/prior{fast}-{batch}.log",
    conda:
        "../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        folds=from_study(lambda study, w: study.folds_in(w.batch)),
        mirror=lambda w: not w.fast,
    script:
        "../scripts/predict_prior.py"


rule predict_score:
    input:
        plans=plans_of("score"),
        store=batch_of("inputs"),
        checkpoint=checkpoint_of("score"),
    output:
        out=directory("results/{study}/work/score/{batch}"),
    log:
        "results/{study}/logs/score-{batch}.log",
    conda:
        "../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        role="score",
    script:
        "../scripts/predict_enhancement.py"


rule predict_reader:
    input:
        plans=plans_of("reader"),
        store=batch_of("inputs", "images/{method}"),
        checkpoint=lambda w: checkpoint_of("reader", "second" if w.second else "all"),
    output:
        out=directory("results/{study}/work/{second}reader/{method}/{batch}"),
    log:
        "results/{study}/logs/{second}reader-{method}-{batch}.log",
    conda:
        "../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        role="{second}reader",
    script:
        "../scripts/predict_enhancement.py"
