wildcard_constraints:
    study=BREASTS,


rule breast_phantoms:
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
        "../../scripts/breast/write_phantoms.py"


rule slice_inputs:
    input:
        phantoms_if_used,
    output:
        out=directory("results/{study}/work/inputs/{batch}"),
    log:
        "results/{study}/logs/inputs-{batch}.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(batch_cases, ["pre", "seg"]),
        cases=batch_cases,
        slices=setting("slices"),
    script:
        "../../scripts/breast/preprocess_inputs.py"


rule slice_targets:
    input:
        phantoms_if_used,
    output:
        out=directory("results/{study}/work/targets/{batch}"),
    log:
        "results/{study}/logs/targets-{batch}.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        content_of(batch_cases, ["pre", "post-.*", "seg"]),
        cases=batch_cases,
        slices=setting("slices"),
        target=setting("target"),
        training=lambda w: group_of(w.batch) == "train",
    script:
        "../../scripts/breast/preprocess_targets.py"
