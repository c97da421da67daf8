wildcard_constraints:
    study=EVERY,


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


rule card:
    output:
        path="results/{study}/models/card.json",
    log:
        "results/{study}/logs/card.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        card=from_study(lambda s, w: Card.of(s.settings, s.is_generated("train")).model_dump()),
    script:
        "../scripts/write_card.py"


rule manifest:
    """Record whom the models have seen."""
    input:
        store=batches_of("train val", "inputs"),
    output:
        manifest="results/{study}/models/manifest.json",
    log:
        "results/{study}/logs/manifest.log",
    wildcard_constraints:
        study=TRAINED,
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        cases=cases_of("train", "val"),
    script:
        "../scripts/write_manifest.py"
