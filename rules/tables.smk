rule measure:
    input:
        store=measure_inputs,
    output:
        out=directory("results/{study}/work/measures/{method}/{batch}"),
    log:
        "results/{study}/logs/measure-{method}-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        tumour=source_setting("tumour"),
    script:
        "../scripts/measure_cases.py"


rule fetch_backbone:
    """Local, since compute nodes may be offline, and early, so that a failure costs nothing."""
    output:
        weights="results/{study}/work/lpips-{backbone}.pt",
    log:
        "results/{study}/logs/fetch-{backbone}.log",
    priority: 2
    localrule: True
    conda:
        "../envs/perception.yaml"
    resources:
        **PLAIN,
    params:
        backbone="{backbone}",
    script:
        "../scripts/fetch_backbone.py"


rule lpips:
    input:
        weights=from_study(lambda s, w: f"results/{s.name}/work/lpips-{s.settings.lpips}.pt"),
        store=batch_of("inputs", "targets", "images/{method}"),
    output:
        out=directory("results/{study}/work/lpips/{method}/{batch}"),
    log:
        "results/{study}/logs/lpips-{method}-{batch}.log",
    conda:
        "../envs/perception.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    script:
        "../scripts/measure_lpips.py"


rule write_tables:
    input:
        lambda w: sorted({path for each in measured(w).values() for path in sum(each.values(), [])}),
        thresholds="results/{study}/guard/no-image/thresholds.json",
    output:
        tables=[f"results/{{study}}/tables/{name}.csv" for name in TABLES],
    log:
        "results/{study}/logs/tables.log",
    conda:
        "../envs/report.yaml"
    resources:
        **PLAIN,
    params:
        cohorts=from_study(lambda s, w: {cohort: s.cases_of(cohort) for cohort in s.cohorts}),
        stores=measured,
        settings=setting("guard"),
        recalibration=setting("recalibration"),
        seed=seed_for("bootstrap"),
    script:
        "../scripts/write_tables.py"
