wildcard_constraints:
    study=BRAINS,


rule predict_prior:
    """Out of fold for training cases. The fast prior is fold 0, without mirroring."""
    input:
        plans=plans_of("prior"),
        store=batch_of("inputs"),
        checkpoints=from_study(lambda study, w: in_models(prior_files(study.settings, w.fast))),
    output:
        out=directory("results/{study}/work/prior{fast}/{batch}"),
    log:
        "results/{study}/logs/prior{fast}-{batch}.log",
    priority: 2
    conda:
        "../../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        folds=from_study(lambda study, w: study.folds_in(w.batch)),
        mirror=lambda w: not w.fast,
    script:
        "../../scripts/brain/predict_prior.py"


rule predict_yoda:
    input:
        store=lambda w: batch_of("inputs", *prior_stages(w.member + w.fast)),
        model="results/{study}/models/{member}.pt",
    output:
        out=directory("results/{study}/work/members/{member}{fast}/{batch}"),
    log:
        "results/{study}/logs/{member}{fast}-{batch}.log",
    wildcard_constraints:
        member=YODAS,
    conda:
        "../../envs/yoda.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        flip=lambda w: not w.fast,
    script:
        "../../scripts/brain/predict_yoda.py"


rule predict_translation:
    input:
        store=lambda w: batch_of("inputs", *prior_stages(w.member)),
        model="results/{study}/models/{member}.pt",
    output:
        out=directory("results/{study}/work/members/{member}/{batch}"),
    log:
        "results/{study}/logs/{member}-{batch}.log",
    wildcard_constraints:
        member=TRANSLATIONS,
    conda:
        "../../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    script:
        "../../scripts/brain/predict_translation.py"


rule fuse:
    input:
        members=lambda w: batch_of(*(f"members/{name}" for name in member_weights(w))),
        priors=lambda w: batch_of(*prior_stages(*member_weights(w))),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/fuse-{method}-{batch}.log",
    wildcard_constraints:
        method=any_of(MEMBER_WEIGHTS.keys() - {PAINTED}),
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        weights=lambda w: list(member_weights(w).values()),
    script:
        "../../scripts/brain/fuse.py"


rule paint:
    input:
        model="results/{study}/models/painted.json",
        images=batch_of(f"images/{UNPAINTED}"),
        priors=batch_of("prior"),
    output:
        out=directory("results/{study}/work/images/painted/{batch}"),
    log:
        "results/{study}/logs/paint-{batch}.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/brain/paint.py"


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
        "../../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        role="score",
    script:
        "../../scripts/brain/predict_enhancement.py"


rule derive_scores:
    input:
        store=batch_of("inputs", "score", "prior"),
    output:
        out=directory("results/{study}/work/scores/{batch}"),
    log:
        "results/{study}/logs/scores-{batch}.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/brain/derive_scores.py"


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
        "../../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        role="{second}reader",
    script:
        "../../scripts/brain/predict_enhancement.py"
