wildcard_constraints:
    study=BRAINS,


rule phantoms:
    output:
        out=directory("results/{study}/phantoms{external}"),
    log:
        "results/{study}/logs/phantoms{external}.log",
    wildcard_constraints:
        external="(-[^/]+)?",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        seeds=phantom_seeds,
        visibility=phantom_visibility,
    script:
        "../../scripts/brain/write_phantoms.py"


rule preprocess_inputs:
    input:
        phantoms_if_used,
        spacing="results/{study}/work/plans/spacing.json",
    output:
        out=directory("results/{study}/work/inputs/{batch}"),
    log:
        "results/{study}/logs/inputs-{batch}.log",
    priority: 2
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(batch_cases, INPUTS),
        cases=batch_cases,
    script:
        "../../scripts/brain/preprocess_inputs.py"


rule preprocess_targets:
    input:
        phantoms_if_used,
        store=batch_of("inputs"),
    output:
        out=directory("results/{study}/work/targets/{batch}"),
    log:
        "results/{study}/logs/targets-{batch}.log",
    priority: 2
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(batch_cases, TARGETS),
        cases=batch_cases,
        enhancing_label=source_setting("enhancing_label"),
        held_out=from_study(lambda study, w: group_of(w.batch) in study.cohorts),
    script:
        "../../scripts/brain/preprocess_targets.py"
