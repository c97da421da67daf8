rule phantoms:
    output:
        out=directory("results/{study}/phantoms{external}"),
    log:
        "results/{study}/logs/phantoms{external}.log",
    wildcard_constraints:
        external="(-[^/]+)?",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        seeds=phantom_seeds,
        visibility=phantom_visibility,
    script:
        "../scripts/write_phantoms.py"


rule cases:
    output:
        path="results/{study}/cases.csv",
    log:
        "results/{study}/logs/cases.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        rows=from_study(lambda study, w: study.case_rows()),
    script:
        "../scripts/write_cases.py"


rule describe_models:
    """Copies, so that losing one of them retrains nothing."""
    input:
        sources=expand("{folder}/{file}", folder=PLANS, file=DESCRIPTIONS),
    output:
        copies=expand("{folder}/{file}", folder=MODELS, file=DESCRIPTIONS),
    log:
        "results/{study}/logs/describe-models.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../scripts/copy_files.py"


rule manifest:
    """Record whom the models have seen."""
    input:
        store=batches_of("train val", "inputs"),
    output:
        manifest="results/{study}/models/manifest.json",
    log:
        "results/{study}/logs/manifest.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        organ=setting("organ"),
        cases=cases_of("train", "val"),
    script:
        "../scripts/write_manifest.py"
