wildcard_constraints:
    study=TRAINED_BRAINS,


rule choose_spacing:
    input:
        phantoms_if_used,
    output:
        spacing="results/{study}/work/plans/spacing.json",
    log:
        "results/{study}/logs/spacing.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(cases_of("train"), ["t1"]),
        cases=cases_of("train"),
    script:
        "../../scripts/brain/choose_spacing.py"


rule prepare_nnunet:
    input:
        store=batches_of("train", "inputs", "targets"),
    output:
        "results/{study}/work/plans/{role}/dataset.json",
        plans=plans_of("{role}"),
        out=directory("results/{study}/work/nnunet/{role}"),
    log:
        "results/{study}/logs/prepare-{role}.log",
    priority: priority_of_role
    conda:
        "../../envs/nnunet.yaml"
    resources:
        **PLAIN,
    params:
        role="{role}",
        network=setting("{role}.network"),
        folds=from_study(lambda study, w: study.folds if w.role == "prior" else {}),
    script:
        "../../scripts/brain/prepare_nnunet.py"


rule describe_models:
    """Copies, so that losing one of them retrains nothing."""
    input:
        sources=[f"{PLANS}/{file}" for file in descriptions("brain")],
    output:
        copies=[f"{MODELS}/{file}" for file in descriptions("brain")],
    log:
        "results/{study}/logs/describe-models.log",
    localrule: True
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/copy_files.py"
