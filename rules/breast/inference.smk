wildcard_constraints:
    study=BREASTS,


rule predict_localisers:
    input:
        store=batch_of("inputs"),
        models=from_study(lambda study, w: in_models(prior_files(study.settings))),
    output:
        out=directory("results/{study}/work/prior/{batch}"),
    log:
        "results/{study}/logs/prior-{batch}.log",
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        folds=from_study(lambda study, w: study.folds_in(w.batch)),
    script:
        "../../scripts/breast/predict_priors.py"


rule synthesise:
    """Only the oracle is given a held-out case's targets."""
    input:
        store=lambda w: batch_of("inputs", *["targets"] * (w.method == ORACLE)) + priors_taken(w),
        priors=priors_taken,
        models=lambda w: in_models(BREAST_FILES[w.method]),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/{method}-{batch}.log",
    wildcard_constraints:
        method=any_of(BREAST_FILES),
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        method="{method}",
    script:
        "../../scripts/breast/synthesise_cases.py"


rule derive_breast_scores:
    input:
        store=batch_of("inputs", "prior"),
    output:
        out=directory("results/{study}/work/scores/{batch}"),
    log:
        "results/{study}/logs/scores-{batch}.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/breast/derive_scores.py"


rule predict_breast_reader:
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
        "../../scripts/breast/read_images.py"
