rule phantoms:
    output:
        folder=directory("results/{study}/phantoms"),
    log:
        "results/{study}/logs/phantoms.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=MEMORY_MB,
        gpu=0,
    params:
        code_of("write_phantoms"),
        patients=setting("phantoms"),
        seed=setting("seed"),
    script:
        "../scripts/write_phantoms.py"


rule cases:
    output:
        path="results/{study}/cases.csv",
    log:
        "results/{study}/logs/cases.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=MEMORY_MB,
        gpu=0,
    params:
        code_of("write_cases"),
        rows=from_study(lambda study, w: study.case_rows()),
    script:
        "../scripts/write_cases.py"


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
    threads: 1
    resources:
        mem_mb=MEMORY_MB,
        gpu=0,
    params:
        code_of("write_manifest"),
        organ=setting("organ"),
        cases=cases_of("train", "val"),
    script:
        "../scripts/write_manifest.py"
