wildcard_constraints:
    study=EVERY,


rule fetch_backbone:
    """Local, since compute nodes may be offline, and early, so that a failure costs nothing."""
    output:
        weights="results/{study}/work/lpips-{backbone}.pt",
    log:
        "results/{study}/logs/fetch-{backbone}.log",
    priority: 3
    localrule: True
    conda:
        "../envs/perception.yaml"
    resources:
        **PLAIN,
    params:
        backbone="{backbone}",
    script:
        "../scripts/fetch_backbone.py"


rule write_tables:
    input:
        lambda w: sorted({path for each in measured(w).values() for path in sum(each.values(), [])}),
        cohort_metrics=from_study(lambda study, w: cohort_metrics(study)),
        thresholds=from_study(lambda study, w: thresholds_of(study, NO_IMAGE)),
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
