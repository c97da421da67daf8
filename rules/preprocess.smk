rule choose_spacing:
    input:
        phantoms_if_used,
    output:
        spacing="results/{study}/work/plans/spacing.json",
    log:
        "results/{study}/logs/spacing.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(cases_of("train"), ["t1"]),
        cases=cases_of("train"),
    script:
        "../scripts/choose_spacing.py"


rule preprocess_inputs:
    input:
        phantoms_if_used,
        spacing="results/{study}/work/plans/spacing.json",
    output:
        out=directory("results/{study}/work/inputs/{batch}"),
    log:
        "results/{study}/logs/inputs-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(batch_cases, INPUTS),
        cases=batch_cases,
    script:
        "../scripts/preprocess_inputs.py"


rule preprocess_targets:
    input:
        phantoms_if_used,
        store=batch_of("inputs"),
    output:
        out=directory("results/{study}/work/targets/{batch}"),
    log:
        "results/{study}/logs/targets-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(batch_cases, TARGETS),
        cases=batch_cases,
        enhancing_label=source_setting("enhancing_label"),
        held_out=from_study(lambda study, w: group_of(w.batch) in study.cohorts),
    script:
        "../scripts/preprocess_targets.py"
